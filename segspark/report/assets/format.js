// Numbers, times and names as people read them.

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const count = (n) => n.toLocaleString("en", { maximumFractionDigits: 4 });
const compact = (n) => n.toLocaleString("en", { notation: "compact", compactDisplay: "long" });
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const sentence = (key) => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");

function percent(part) {
  if (part > 0 && part < 0.0005) return "<0.1%";
  return `${(100 * part).toFixed(part > 0 && part < 0.0995 ? 1 : 0)}%`;
}

// A topic can have passages in a document, and yet too small a share to make it a member.
const shareText = (share) => (share ? percent(share) : "minor");

// An ISO time to the precision of a numpy unit. It is cut up as text, since a Date would shift it to the reader's zone.
function moment(iso, unit) {
  const [year, month, day] = iso.slice(0, 10).split("-").map(Number);
  const date = `${day} ${MONTHS[month - 1]} ${year}`;
  const coarse = { Y: `${year}`, M: `${MONTHS[month - 1]} ${year}`, D: date };
  return coarse[unit] ?? `${date}, ${iso.slice(11, unit === "s" ? 19 : 16)}`;
}

function anyValue(value) {
  if (value == null || value.length === 0) return "–";
  if (Array.isArray(value)) return value.map(anyValue).join(", ");
  if (typeof value === "object")
    return Object.entries(value)
      .map(([key, each]) => `${key} ${anyValue(each)}`)
      .join(", ");
  return typeof value === "number" ? count(value) : String(value);
}

// A pattern for each word of a query, in any case.
function patterns(query) {
  const words = query.split(/\s+/).filter(Boolean);
  return words.map((word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "iu"));
}

const holdAll = (texts, sought) => sought.every((pattern) => texts.some((text) => pattern.test(text)));

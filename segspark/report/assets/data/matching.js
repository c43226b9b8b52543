// Finding a query's words and phrases in a text: whole words, in any case, with or without accents.

const ACCENTS = /[\u0300-\u036f]/g;
const APOSTROPHES = "'’‘ʼ`´";
/** Letters that Unicode does not take apart. @type {Record<string, string>} */
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", ﬁ: "fi", ﬂ: "fl", ς: "σ" };
// In scripts that join words, or words and particles, a match may start or end anywhere.
const JOINING = /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}]/u;
const STRIP_PARTS = 300;
const IN_WORD = /[\p{L}\p{N}\p{M}]/u;
const BETWEEN_WORDS = /[\s\p{P}]+/u;
// A phrase in double or single quotes, or else a word.
const QUERY_PART = /"[^"]*"?|(?<![^\s(])'\S.*?'(?![\p{L}\p{N}])|[^\s"]+/gu;
// Punctuation around a word is not searched for, apart from that of C#, 5% and immigra*.
const AROUND_WORD = /^\p{P}+|(?:(?![#%*])\p{P})+$/gu;

/** @param {string} text */
export function folded(text) {
  const plain = text.toLowerCase().normalize("NFD").replace(ACCENTS, "").normalize("NFC");
  return Array.from(plain, (letter) => (APOSTROPHES.includes(letter) ? "'" : (PLAIN_LETTERS[letter] ?? letter))).join(
    "",
  );
}

/** For each folded letter or pair of letters, the other characters that fold to it. */
function spellingTable() {
  /** @type {Map<string, string>} */
  const table = new Map();
  for (const [first, last] of [
    [0x60, 0x52f],
    [0x1e00, 0x2019],
    [0xfb01, 0xfb02],
  ]) {
    for (let code = first; code <= last; code++) {
      const letter = String.fromCodePoint(code);
      const plain = folded(letter);
      if (plain && plain !== letter) table.set(plain, (table.get(plain) ?? "") + letter);
    }
  }
  return table;
}

const SPELLINGS = spellingTable();
const LETTER_OR_PAIR = /ss|ae|oe|fi|fl|./gsu;

/** The text is not folded, so that offsets hold; the pattern takes every spelling instead. @param {string} word */
function anySpelling(word) {
  /** @param {string} letter */
  const single = (letter) => `[${letter.replace(/[\\\][^-]/, "\\$&")}${SPELLINGS.get(letter) ?? ""}]${ACCENTS.source}*`;
  return word.replace(LETTER_OR_PAIR, (part) => {
    const letters = Array.from(part, single).join("");
    return part.length > 1 && SPELLINGS.has(part) ? `(?:${letters}|[${SPELLINGS.get(part)}])` : letters;
  });
}

/** @param {string | undefined} character */
const isSpaced = (character) => character !== undefined && IN_WORD.test(character) && !JOINING.test(character);

/** One that ends in * may go on. @param {string} word */
function wordPattern(word) {
  const letters = word.replace(/\*+$/, "");
  const goesOn = letters !== word && isSpaced(Array.from(letters).at(-1));
  return anySpelling(letters) + (goesOn ? `${IN_WORD.source}*` : "");
}

/** Words, and phrases in quotes, between whose words any punctuation may stand. @param {string} query @returns {Term[]} */
export function termsOf(query) {
  const parts = folded(query.replace(/[“”„«»]/g, '"')).match(QUERY_PART) ?? [];
  return [...new Set(parts)].flatMap((part) => {
    const words = part
      .split(/[\s\p{Pd},;]+/u)
      .map((word) => word.replace(AROUND_WORD, ""))
      .filter(Boolean);
    if (!words.length) return [];
    const letters = Array.from(words.join("").replace(/\*+$/, ""));
    const pattern = new RegExp(words.map(wordPattern).join(BETWEEN_WORDS.source), "giu");
    return [{ pattern, wholeStart: isSpaced(letters[0]), wholeEnd: isSpaced(letters.at(-1)) }];
  });
}

/** A JavaScript string counts an emoji as two, and the tables count it as one. @param {string} text */
export const codePoints = (text) => text.length - (text.match(/[\udc00-\udfff]/g)?.length ?? 0);

/** The matches in a text that starts at `offset`. @param {string} text @param {Term} term @returns {Span[]} */
export function matchesOf(text, { pattern, wholeStart, wholeEnd }, offset = 0) {
  const found = [];
  let [index, start] = [0, offset];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    if ((wholeStart && isSpaced(text[match.index - 1])) || (wholeEnd && isSpaced(text[pattern.lastIndex]))) {
      pattern.lastIndex = match.index + Array.from(match[0])[0].length;
      continue;
    }
    start += codePoints(text.slice(index, match.index));
    index = match.index;
    found.push({ start, end: start + codePoints(match[0]) });
  }
  return found;
}

/** @param {Content} content @param {Term} term */
export const matchesIn = ({ pieces }, term) => pieces.flatMap(([start, text]) => matchesOf(text, term, start));

/** The matches of several terms in order, with those that overlap as one. @param {Span[][]} byTerm */
export function inOrder(byTerm) {
  /** @type {Span[]} */
  const joined = [];
  for (const { start, end } of byTerm.flat().sort((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  return joined;
}

/** The offset of the first match in each small part of a strip. @param {Span[]} matches @param {number} length */
export function spotsOf(matches, length) {
  /** @param {Span} [match] */
  const part = (match) => match && Math.floor((STRIP_PARTS * match.start) / length);
  return matches.filter((match, i) => part(match) !== part(matches[i - 1])).map(({ start }) => start);
}

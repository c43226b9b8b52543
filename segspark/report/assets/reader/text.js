// A document's text, cut into passages and labelled, with its headings, and with gaps where text was left out.

import { topicsById } from "../data/data.js";
import { codePoints } from "../data/matching.js";
import { each, fill, h } from "../widgets/dom.js";
import { plural } from "../widgets/format.js";
import { topicName } from "../widgets/names.js";
import { bands, rowsByStart } from "../widgets/strip.js";

// So few characters between two pieces are the break between paragraphs.
const BREAK = 4;

/** @param {Content["pieces"][0]} piece */
function slicer([from, text]) {
  const points = codePoints(text) === text.length ? undefined : Array.from(text);
  /** @param {number} start @param {number} end */
  const slice = (start, end) =>
    points?.slice(start - from, end - from).join("") ?? text.slice(start - from, end - from);
  return { from, to: from + (points ?? text).length, slice };
}

/** As much as the report holds from `start` on. @param {Content} content @param {number} start @param {number} end */
export function heldText({ pieces }, start, end) {
  const piece = pieces.findLast(([from]) => from <= start);
  return piece ? slicer(piece).slice(start, end) : "";
}

/** The first of some spans, which are in order, that ends after an offset. @param {Span[]} spans @param {number} at */
export const firstAfter = (spans, at) => firstWhere(spans, ({ end }) => end > at);

/** By bisection. @template T @param {T[]} items @param {(item: T) => boolean} reached */
export function firstWhere(items, reached) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (reached(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Cuts a span where some of `spans` lie in it. @template {Span} S @param {Span} whole @param {S[]} spans */
function cutAt({ start, end }, spans) {
  /** @type {(Span & {span?: S})[]} */
  const parts = [];
  let reached = start;
  for (let i = firstAfter(spans, start); i < spans.length && spans[i].start < end; i++) {
    const [from, to] = [Math.max(spans[i].start, reached), Math.min(spans[i].end, end)];
    parts.push({ start: reached, end: from }, { start: from, end: to, span: spans[i] });
    reached = Math.max(reached, to);
  }
  return [...parts, { start: reached, end }].filter((part) => part.start < part.end);
}

/** @param {Span} span @param {(Span & {level: number})[]} headings @param {Span[]} matches @param {(start: number, end: number) => string} slice */
function written(span, headings, matches, slice) {
  return cutAt(span, headings).map(({ start, end, span: heading }) => {
    const text = slice(start, end);
    const trimmed = {
      start: start + text.length - text.trimStart().length,
      end: end - text.length + text.trimEnd().length,
    };
    const marked = cutAt(trimmed, matches).map((part) => {
      const words = slice(part.start, part.end);
      return part.span ? h("mark", { "data-start": part.start }, words) : words;
    });
    // The document's title is the h2.
    return marked.length > 0 && h(heading ? `h${Math.min(heading.level + 2, 6)}` : "p", { dir: "auto" }, marked);
  });
}

/** @param {Span} span @returns {Block[]} */
function gap({ start, end }) {
  const element = h("p.skipped", `${plural(end - start, "character")} left out of this file`);
  return end - start > BREAK ? [{ start, end, element }] : [];
}

/** The text as blocks in order, and as the sections that hold them, one for each run of the same topics. @param {Doc} doc @param {Content} content */
export function layOut(doc, content) {
  const passages = rowsByStart(content.starts).map((rows) => {
    const scores = new Map(rows.map((i) => [content.topics[i], content.scores[i] / 100]));
    return { start: content.starts[rows[0]], end: content.ends[rows[0]], scores };
  });
  const headings = content.headings.map(([start, end, level]) => ({ start, end, level }));
  /** @type {Block[]} */
  const blocks = [];
  /** @type {HTMLElement[]} */
  const sections = [];
  let reached = 0;
  /** @param {number} end */
  function skipTo(end) {
    for (const block of gap({ start: reached, end })) {
      blocks.push(block);
      sections.push(block.element);
    }
  }
  for (const { from, to, slice } of content.pieces.map(slicer)) {
    skipTo(from);
    for (const { start, end, span } of cutAt({ start: from, end: to }, passages)) {
      if (!slice(start, end).trim()) continue;
      const topics = [...(span?.scores.keys() ?? [])].sort((a, b) => a - b).flatMap((id) => topicsById.get(id) ?? []);
      const ids = topics.map(({ topic }) => topic).join(" ") || "none";
      if (sections.at(-1)?.dataset.topic !== ids) {
        const label = h("div.margin", topics.length ? each("div", topics.map(topicName)) : "No topic");
        const style = { "--c": topics[0]?.colour ?? "var(--line)", "--edge": bands(topics, "right") };
        sections.push(h("section.place", { "data-topic": ids, style }, label, h("div")));
      }
      const score = topics
        .map(({ topic, label }) => `${label}: score ${span?.scores.get(topic)?.toFixed(2)}`)
        .join("\n");
      const element = h("div.passage", { "data-start": start, title: score, style: { "--length": end - start } });
      sections.at(-1)?.lastElementChild?.append(element);
      blocks.push({
        start,
        end,
        element,
        write: (matches) => fill(element, written({ start, end }, headings, matches, slice)),
      });
    }
    reached = to;
  }
  skipTo(doc.length);
  return { blocks, sections };
}

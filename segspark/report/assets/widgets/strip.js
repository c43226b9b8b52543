// A document as a strip of topics, with the chosen ones lit and the matches of a search marked.

import { membership, topicsById } from "../data/data.js";
import { h } from "./dom.js";
import { topicText } from "./names.js";

// Pixels by which a click or a finger may miss the mark of a match.
const NEAR_SPOT = 10;

/** The numbers of the rows, in a list for each start. @param {number[]} starts */
export function rowsByStart(starts) {
  /** @type {number[][]} */
  const lists = [];
  for (const [i, start] of starts.entries()) {
    if (start !== starts[i - 1]) lists.push([]);
    lists.at(-1)?.push(i);
  }
  return lists;
}

/**
 * Neighbouring passages with the same topics, joined. With `only`, other topics do not count.
 * @param {{starts: number[], topics: number[]}} passages @param {number} length @param {Topic[]} [only]
 */
export function runsOf({ starts, topics }, length, only) {
  /** @type {Place[]} */
  const runs = [];
  for (const rows of rowsByStart(starts)) {
    const all = [...new Set(rows.map((i) => topics[i]))]
      .sort((a, b) => a - b)
      .flatMap((id) => topicsById.get(id) ?? []);
    const [own, start, last] = [all.filter((topic) => only?.includes(topic) ?? true), starts[rows[0]], runs.at(-1)];
    if (last?.topics.length === own.length && last.topics.every((topic) => own.includes(topic))) continue;
    if (last) last.end = start;
    runs.push({ topics: own, start, end: length });
  }
  return runs;
}

/** Where some topics are. @param {Doc} doc @param {{starts: number[], topics: number[]}} passages @param {Topic[]} topics */
export function placesOf(doc, passages, topics) {
  const own = runsOf(passages, doc.length, topics).filter((run) => run.topics.length);
  return [...own, ...topics.flatMap((topic) => standIn(doc, topic))].sort((a, b) => a.start - b.start);
}

/** The topics' colours side by side, as a CSS image. @param {Topic[]} topics @param {string} towards */
export function bands(topics, towards) {
  const stops = topics.map(({ colour }, i) => `${colour} 0 ${(100 * (i + 1)) / topics.length}%`);
  return `linear-gradient(to ${towards}, ${stops.join(", ") || "var(--line) 0 100%"})`;
}

/** If no passage has the topic of a membership, the one that shows it best. @param {Doc} doc @param {Topic} topic @returns {Place[]} */
export function standIn(doc, topic) {
  const [, , start, end] = membership(doc, topic) ?? [];
  return start == null || end == null || doc.topics.includes(topic.topic) ? [] : [{ topics: [topic], start, end }];
}

/** `spots` are offsets, and `onpick` gets the one that was clicked, or else the offset there. @param {Doc} doc @param {Topic[]} lit @param {number[]} spots @param {(at: number) => void} onpick */
export function strip(doc, lit, spots, onpick) {
  /** @param {Place} place @param {string} kind */
  function part({ topics, start, end }, kind) {
    /** @param {MouseEvent} event */
    function onclick(event) {
      event.stopPropagation();
      const { left, width } = element.getBoundingClientRect();
      const along = Math.min(Math.max((event.clientX - left) / width, 0), 1) || 0;
      const at = Math.min(start + Math.floor(along * (end - start)), end - 1);
      const [nearest] = spots.toSorted((a, b) => Math.abs(a - at) - Math.abs(b - at));
      const pixels = (Math.abs(nearest - at) / doc.length) * (element.parentElement?.clientWidth ?? 0);
      onpick(pixels <= NEAR_SPOT ? nearest : at);
    }
    const style = { "--from": start / doc.length, "--to": end / doc.length, "--c": bands(topics, "bottom") };
    const named = topics.length === 1 && kind !== ".dim" && end - start > doc.length / 60;
    const name = named && h("span.within", h("b", topics[0].topic), h("bdi", topics[0].label));
    const title = topics.map(topicText).join("\n") || "No topic";
    const element = h(`span.run${kind}`, { style, title, onclick }, name);
    return element;
  }
  const unlit = runsOf(doc, doc.length).filter(({ topics }) => !topics.some((topic) => lit.includes(topic)));
  return h(
    "span.strip",
    { "aria-hidden": true },
    unlit.map((run) => part(run, lit.length ? ".dim" : run.topics.length ? "" : ".none")),
    placesOf(doc, doc, lit).map((place) => part(place, ".lit")),
    spots.map((spot) => h("span.spot", { style: { "--from": spot / doc.length } })),
  );
}

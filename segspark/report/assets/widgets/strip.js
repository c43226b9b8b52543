// A document as a strip of topics, with the chosen ones lit and the matches of a search marked.

import { membership, topicsById } from "../data/data.js";
import { h } from "./dom.js";
import { topicText } from "./names.js";

/** Neighbouring passages of one topic, joined. @param {{starts: number[], topics: number[]}} passages @param {number} length */
export function runsOf({ starts, topics }, length) {
  const changes = starts.map((_, i) => i).filter((i) => topics[i] !== topics[i - 1]);
  return changes.map((i, n) => ({
    topic: topicsById.get(topics[i]),
    start: starts[i],
    end: starts[changes[n + 1]] ?? length,
  }));
}

/** If no passage has the topic of a membership, the one that shows it best. @param {Doc} doc @param {Topic} topic @returns {Place[]} */
export function standIn(doc, topic) {
  const [, , start, end] = membership(doc, topic) ?? [];
  return start == null || end == null || doc.topics.includes(topic.topic) ? [] : [{ topic, start, end, standIn: true }];
}

/** `onpick` gets the offset that was clicked. @param {Doc} doc @param {Topic[]} lit @param {number[]} spots @param {(at: number) => void} onpick */
export function strip(doc, lit, spots, onpick) {
  /** @param {Span & {topic?: Topic}} span @param {string} kind */
  function part({ topic, start, end }, kind) {
    /** @param {MouseEvent} event */
    function onclick(event) {
      event.stopPropagation();
      const { left, width } = element.getBoundingClientRect();
      const along = Math.min(Math.max((event.clientX - left) / width, 0), 1) || 0;
      onpick(Math.min(start + Math.floor(along * (end - start)), end - 1));
    }
    const style = { "--from": start / doc.length, "--to": end / doc.length, "--c": topic?.colour ?? "var(--line)" };
    const named = topic && kind !== ".dim" && end - start > doc.length / 60;
    const name = named && h("span.within", h("b", topic.topic), h("bdi", topic.label));
    const element = h(`span.run${kind}`, { style, title: topicText(topic), onclick }, name);
    return element;
  }
  /** @param {Topic | undefined} topic */
  function kindOf(topic) {
    if (lit.length) return topic && lit.includes(topic) ? ".lit" : ".dim";
    return topic ? "" : ".none";
  }
  return h(
    "span.strip",
    { "aria-hidden": true },
    runsOf(doc, doc.length).map((run) => part(run, kindOf(run.topic))),
    lit.flatMap((topic) => standIn(doc, topic)).map((place) => part(place, ".lit")),
    spots.map((spot) => h("span.spot", { style: { "--from": spot } })),
  );
}

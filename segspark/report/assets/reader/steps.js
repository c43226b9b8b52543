// Stepping through an open document: by the places of the lit topics, and by the matches of the search.

import { amend } from "../data/address.js";
import { membership } from "../data/data.js";
import { state } from "../data/store.js";
import { fill, h } from "../widgets/dom.js";
import { count } from "../widgets/format.js";
import { standIn } from "../widgets/strip.js";
import { firstAfter } from "./text.js";

/** Why a topic has no passages of its own here. @param {Doc} doc @param {Topic} topic */
export function whyNoPassage(doc, topic) {
  if (doc.topics.includes(topic.topic)) return "";
  if (!membership(doc, topic)) return `Topic ${topic.topic} is not in this document. `;
  const shown = standIn(doc, topic).length ? " The one that shows it best is lit." : "";
  return `Topic ${topic.topic} runs through this document, but each passage is nearer to another.${shown} `;
}

/** "place 2 of 5", with Previous and Next. `follow` updates it. @param {Child} subject @param {string} noun @param {Span[]} spans */
export function stepper(subject, noun, spans) {
  const status = h("span", { role: "status" });
  function position() {
    const at = state.at ?? 0;
    const exact = spans.findLastIndex(({ start }) => start === at);
    const next = exact < 0 ? firstAfter(spans, at) : exact;
    return { next, within: spans[next]?.start <= at };
  }
  function follow() {
    const { next, within } = position();
    const relation = within ? "" : next < spans.length ? "before " : "after ";
    fill(status, `${relation}${noun} ${count(Math.min(next + 1, spans.length))} of ${count(spans.length)}`);
  }
  /** @param {string} name @param {(next: number, within: boolean) => number} target */
  function step(name, target) {
    function onclick() {
      const { next, within } = position();
      amend({ at: spans[(target(next, within) + spans.length) % spans.length].start });
    }
    return h("button.plain", { onclick, "aria-label": `${name} ${noun}`, "data-key": `${name} ${noun}` }, name);
  }
  const buttons = [step("Previous", (next) => next - 1), step("Next", (next, within) => next + Number(within))];
  return { element: h(`div.steps.${noun}-steps`, h("p.note", subject, ": ", status), buttons), follow };
}

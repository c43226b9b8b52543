// The pairs of topics that share the most documents.

import { outline, topicOf } from "../data/data.js";
import { paged } from "../widgets/controls.js";
import { bar, h, note, panel } from "../widgets/dom.js";
import { percent, plural } from "../widgets/format.js";
import { showDocuments, topicName } from "../widgets/names.js";

function rankedPairs() {
  const pairs = outline.topics.flatMap((topic) =>
    topic.partners.map(([id, both]) => {
      const [a, b] = [topic, topicOf(id)].sort((x, y) => x.topic - y.topic);
      return { a, b, both, overlap: both / (a.documents + b.documents - both) };
    }),
  );
  const distinct = new Map(pairs.map((pair) => [`${pair.a.topic} ${pair.b.topic}`, pair]));
  return [...distinct.values()].sort((x, y) => y.overlap - x.overlap || y.both - x.both);
}

/** @param {ReturnType<typeof rankedPairs>[0]} pair */
function pairRow({ a, b, both, overlap }) {
  return h(
    "button.pair",
    { onclick: () => showDocuments({ topic: a, second: b }), "data-key": `pair ${a.topic} ${b.topic}` },
    h("span", h("span.link", topicName(a)), h("span.link", topicName(b))),
    h("span.overlap", h("b", percent(overlap)), h("span.note", ` · ${plural(both, "doc")}`), bar(overlap)),
  );
}

export function pairsPanel() {
  const pairs = rankedPairs();
  return panel(
    "Topics that occur together",
    note("Of the documents about either topic, the part that is about both. Choose a pair to see those documents."),
    pairs.length ? paged(h("div.pairs"), pairs, 10, pairRow) : note("No document belongs to more than one topic."),
  );
}

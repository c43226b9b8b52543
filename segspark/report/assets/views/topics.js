// The list of topics: search it, sort it, choose one or two.

import { go, searchFor } from "../data/address.js";
import { marksOf } from "../data/corrections.js";
import { byPath, outline } from "../data/data.js";
import { findTopics, foundText } from "../data/lookup.js";
import { chosenTopics, state, watch } from "../data/store.js";
import { arrowKeys, menu, revealRow, searchBox } from "../widgets/controls.js";
import { all, bar, fill, h } from "../widgets/dom.js";
import { byName, percent, plural } from "../widgets/format.js";
import { topicName } from "../widgets/names.js";

/** The topics come by share, or by how well they match. @type {Record<string, (a: Topic, b: Topic) => number>} */
const TOPIC_ORDERS = {
  "By share": () => 0,
  "By documents": (a, b) => b.documents - a.documents,
  "By name": (a, b) => byName(a.label, b.label),
  "By number": (a, b) => a.topic - b.topic,
  "By likeness": byPath,
};

/** With Shift, Ctrl or ⌘, it is the second topic. @param {Topic} topic @param {MouseEvent} event */
function chooseTopic(topic, event) {
  if (event.detail > 1) return; // the second click of a double one
  if (topic === state.topic) go({ topic: state.second, second: undefined });
  else if (topic === state.second) go({ second: undefined });
  else if (state.topic && (event.shiftKey || event.ctrlKey || event.metaKey)) go({ second: topic });
  else go({ topic, second: undefined });
  all(".card")[0].scrollIntoView({ block: "nearest" });
}

/** @param {Topic} topic @param {string} [why] */
function topicRow(topic, why) {
  const correction = marksOf(topic.topic)
    .map(({ text }) => text)
    .join(", ");
  return h(
    "button.topic",
    { onclick: chooseTopic.bind(null, topic), "data-key": `topic ${topic.topic}`, "data-topic": topic.topic },
    topicName(topic),
    h("span.share", { title: "Share of the text" }, percent(topic.share)),
    bar(topic.share / (outline.topics[0].share || 1), topic.colour),
    h("span.size", plural(topic.documents, "doc")),
    why && h("span.why", "Matches ", h("bdi", why)),
    correction && h("span.marked", correction),
  );
}

export function topicList() {
  const list = arrowKeys(h("div.topic-list.scrolls", { role: "group", "aria-label": "Topics" }));
  const status = h("p.note", { role: "status" });
  const search = searchBox("Search topics", (find) => {
    searchFor("find", find);
    list.scrollTop = 0;
  });
  const order = menu("Order of the topics", Object.keys(TOPIC_ORDERS), draw);
  function press() {
    const chosen = chosenTopics().map(({ topic }) => `${topic}`);
    for (const row of all(".topic", list))
      row.setAttribute("aria-pressed", `${chosen.includes(row.dataset.topic ?? "")}`);
  }
  function draw() {
    const found = findTopics(state.find);
    const topics = [...(found?.keys() ?? outline.topics)].sort(TOPIC_ORDERS[order.value]);
    if (search.value !== state.find) search.value = state.find;
    order.options[0].label = found ? "Best match" : "By share";
    fill(status, found && foundText(found));
    fill(
      list,
      topics.map((topic) => topicRow(topic, found?.get(topic))),
    );
    press();
  }
  watch(["find", "corrections"], draw);
  watch(["topic", "second"], press);
  const reveal = () => revealRow(list, all(`[data-topic="${state.topic?.topic}"]`, list)[0]);
  watch(["topic", "view"], () => (list.isConnected ? reveal() : queueMicrotask(reveal)));
  return h("section.panel.topics", h("h2", "Topics"), h("div.controls", search, order), status, list);
}

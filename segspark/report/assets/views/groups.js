// The groups of --group-col: each one's mix of topics, and one of them against another or against the rest.

import { byPath, groupName, outline, topicsById } from "../data/data.js";
import { menu, paged } from "../widgets/controls.js";
import { bar, fill, h, note, panel } from "../widgets/dom.js";
import { byName, count, percent, plural, sum } from "../widgets/format.js";
import { showDocuments, topicLink, topicText } from "../widgets/names.js";
import { MOST_STACKED } from "./time.js";

const REST = -1;

/** @param {Groups} groups */
function mixPanel(groups) {
  const places = groups.names.map((_, place) => place);
  const stacked = outline.topics.slice(0, MOST_STACKED).sort(byPath);
  /** @type {[string | number, string][]} */
  const options = [
    ["size", "All topics, largest group first"],
    ["name", "All topics, by name"],
  ];
  for (const topic of outline.topics) options.push([topic.topic, topicText(topic)]);
  const [rows, shown] = [h("div"), menu("Topics to show", options, draw)];

  function draw() {
    const chosen = topicsById.get(Number(shown.value));
    const topics = chosen ? [chosen] : stacked;
    const totals = places.map((place) => sum(topics.map(({ byGroup }) => byGroup[place])));
    const top = Math.max(chosen ? 0 : 1, ...totals) || 1;
    const sorted = [...places];
    if (chosen) sorted.sort((a, b) => totals[b] - totals[a]);
    else if (shown.value === "name") sorted.sort((a, b) => byName(groupName(a), groupName(b)));
    /** @param {number} group */
    function row(group) {
      let reached = 0;
      const bands = topics.map((topic) => {
        const share = topic.byGroup[group];
        const style = { "--from": reached / top, "--to": (reached + share) / top, "--c": topic.colour };
        reached += share;
        const name = !chosen && h("span.within", h("b", topic.topic), h("bdi", topic.label));
        return share > 0 && h("span.run", { style, title: `${topicText(topic)}\n${percent(share)}` }, name);
      });
      return h(
        "button.group",
        { onclick: () => showDocuments({ topic: chosen, group }) },
        h("bdi.name", { title: groupName(group) }, groupName(group)),
        h("span.aside", chosen && [h("b", percent(totals[group])), " · "], plural(groups.documents[group], "doc")),
        h("span.strip", { "aria-hidden": true }, bands),
      );
    }
    fill(rows, paged(h("div.group-list"), sorted, 50, row));
  }
  draw();
  const few =
    groups.count > places.length
      ? ` These are the ${count(places.length)} largest of ${count(groups.count)} groups.`
      : "";
  const others = outline.topics.length > MOST_STACKED ? ` Grey is all but the ${MOST_STACKED} largest topics.` : "";
  const caption = note(`Mean share of a document. Choose a group to see its documents.${others}${few}`);
  return panel(`Topics by ${groups.column}`, caption, h("div.controls", shown), rows);
}

/** @param {Groups} groups */
function contrastPanel(groups) {
  /** @type {[number, string][]} */
  const options = groups.names.map((_, place) => [place, groupName(place)]);
  options.sort((a, b) => byName(a[1], b[1]));
  const restName = groups.count > options.length ? "the other groups shown" : "all the others";
  const first = menu("Group", options, draw, 0);
  const second = menu("Group to compare it with", [[REST, restName], ...options], draw);
  const rows = h("div");

  function draw() {
    const [one, other] = [Number(first.value), Number(second.value)];
    const weights = groups.documents.map((n, place) =>
      other === REST ? n * Number(place !== one) : Number(place === other),
    );
    const compared = outline.topics.map((topic) => {
      const theirs = sum(topic.byGroup.map((share, place) => share * weights[place])) / sum(weights);
      return { topic, ours: topic.byGroup[one], theirs };
    });
    compared.sort((a, b) => Math.abs(b.ours - b.theirs) - Math.abs(a.ours - a.theirs));
    const top = Math.max(...compared.flatMap(({ ours, theirs }) => [ours, theirs])) || 1;
    /** @param {number} share @param {string} colour */
    const measure = (share, colour) => h("span.measure", percent(share), bar(share / top, colour));
    /** @param {(typeof compared)[0]} entry */
    const row = ({ topic, ours, theirs }) =>
      h("li", topicLink(topic), measure(ours, topic.colour), measure(theirs, "var(--quiet)"));
    const names = [groupName(one), other === REST ? restName : groupName(other)].map((name) => h("bdi.name", name));
    fill(rows, h("div.contrast-head.note", h("span"), names), paged(h("ul.contrast"), compared, 20, row));
  }
  draw();
  return panel(
    "What sets a group apart",
    note("The topics whose mean shares differ most."),
    h("div.controls", first, "against", second),
    rows,
  );
}

/** @param {Groups} groups */
export function groupsView(groups) {
  if (!groups.names.length) return panel(`Topics by ${groups.column}`, note(groups.refused ?? "No group has a topic."));
  return h("div.halves", mixPanel(groups), groups.names.length > 1 && contrastPanel(groups));
}

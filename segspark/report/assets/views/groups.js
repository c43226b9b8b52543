// The groups of --group-col: each one's mix of topics, and one of them against another or against the rest.

import { amend } from "../data/address.js";
import { byPath, groupName, outline, topicsById } from "../data/data.js";
import { state, watch } from "../data/store.js";
import { menu, paged } from "../widgets/controls.js";
import { bar, fill, h, note, panel } from "../widgets/dom.js";
import { byEvidence, chanceText, grounds, starredShare } from "../widgets/evidence.js";
import { byName, count, percent, plural, sum } from "../widgets/format.js";
import { showDocuments, topicLink, topicText } from "../widgets/names.js";
import { MOST_STACKED } from "./time.js";

const REST = -1;

/** @param {number} group @param {Child} figures @param {Child} marks */
function groupRow(group, figures, marks) {
  return h(
    "button.group",
    { onclick: () => showDocuments({ topic: state.topic, group }), "data-key": `group ${group}` },
    h("bdi.name", { title: groupName(group) }, groupName(group)),
    h("span.aside", figures),
    h("span.strip", { "aria-hidden": true }, marks),
  );
}

/** Each group's mix of topics. @param {Groups} groups */
function mixRows(groups) {
  const stacked = outline.topics.slice(0, MOST_STACKED).sort(byPath);
  const places = groups.names.map((_, place) => place);
  const top = Math.max(1, ...places.map((place) => sum(stacked.map(({ byGroup }) => byGroup[place].share))));
  if (state.groupOrder === "name") places.sort((a, b) => byName(groupName(a), groupName(b)));
  const others = outline.topics.length > MOST_STACKED ? ` Grey is all but the ${MOST_STACKED} largest topics.` : "";
  const rows = paged(h("div.group-list"), places, 50, (group) => {
    let reached = 0;
    const parts = stacked.map((topic) => {
      const { share } = topic.byGroup[group];
      const style = { "--from": reached / top, "--to": (reached + share) / top, "--c": topic.colour };
      reached += share;
      const name = h("span.within", h("b", topic.topic), h("bdi", topic.label));
      return share > 0 && h("span.run", { style, title: `${topicText(topic)}\n${percent(share)}` }, name);
    });
    return groupRow(group, plural(groups.documents[group], "doc"), parts);
  });
  return [note(`Mean share of a document.${others}`), rows];
}

/** Each group's share of one topic, with its interval. @param {Topic} topic */
function shareRows(topic) {
  const top = Math.max(...topic.byGroup.flatMap(({ share, high }) => [share, high])) || 1;
  const rows = paged(h("div.group-list.one-topic"), byEvidence(topic), 50, (figures) =>
    groupRow(
      figures.group,
      [h("b", starredShare(figures)), " · ", grounds(figures)],
      [
        h("span.run", { style: { "--from": 0, "--to": figures.share / top, "--c": topic.colour } }),
        h("span.run.interval", { style: { "--from": figures.low / top, "--to": figures.high / top } }),
      ],
    ),
  );
  return [note("Mean share of a document, first where it is most surely above average. ", chanceText(topic)), rows];
}

/** @param {Groups} groups */
function mixPanel(groups) {
  /** @type {[string | number, string][]} */
  const options = [
    ["size", "All topics, largest group first"],
    ["name", "All topics, by name"],
  ];
  for (const topic of outline.topics) options.push([topic.topic, topicText(topic)]);
  const rows = h("div");
  const shown = menu("Topics to show", options, (value) =>
    amend({ topic: topicsById.get(Number(value)), second: undefined, groupOrder: value === "name" ? value : "" }),
  );
  watch(["topic", "groupOrder"], () => {
    shown.value = `${state.topic?.topic ?? (state.groupOrder === "name" ? "name" : "size")}`;
    fill(rows, state.topic ? shareRows(state.topic) : mixRows(groups));
  });
  const held = groups.names.length;
  const few = groups.count > held && ` These are the ${count(held)} largest of ${count(groups.count)} groups.`;
  const caption = note("Choose a group to see its documents.", few);
  return panel(`Topics by ${groups.column}`, caption, h("div.controls", shown), rows);
}

/** @param {Groups} groups */
function contrastPanel(groups) {
  /** @type {[number, string][]} */
  const options = groups.names.map((_, place) => [place, groupName(place)]);
  options.sort((a, b) => byName(a[1], b[1]));
  const restName = groups.count > options.length ? "the other groups shown" : "all the others";
  const first = menu("Group", options, (place) => amend({ compare: Number(place) }));
  const second = menu("Group to compare it with", [[REST, restName], ...options], (place) =>
    amend({ against: Number(place) === REST ? undefined : Number(place) }),
  );
  const rows = h("div");

  function draw() {
    const [one, other] = [state.compare ?? 0, state.against ?? REST];
    [first.value, second.value] = [`${one}`, `${other}`];
    const weights = groups.documents.map((n, place) =>
      other === REST ? n * Number(place !== one) : Number(place === other),
    );
    const compared = outline.topics.map((topic) => {
      const theirs = sum(topic.byGroup.map(({ share, group }) => share * weights[group])) / sum(weights);
      return { topic, ours: topic.byGroup[one].share, theirs };
    });
    compared.sort((a, b) => Math.abs(b.ours - b.theirs) - Math.abs(a.ours - a.theirs));
    const top = Math.max(...compared.flatMap(({ ours, theirs }) => [ours, theirs])) || 1;
    /** @param {number} share @param {string} colour */
    const measure = (share, colour) => h("span.measure", percent(share), bar(share / top, colour));
    /** @param {(typeof compared)[0]} entry */
    const row = ({ topic, ours, theirs }) =>
      h("li", topicLink(topic), measure(ours, topic.colour), measure(theirs, "var(--quiet)"));
    const theirs = other === REST ? [restName, sum(weights)] : [groupName(other), groups.documents[other]];
    const names = [[groupName(one), groups.documents[one]], theirs].map(([name, size]) =>
      h("span.name", h("bdi", name), h("br"), plural(Number(size), "doc")),
    );
    fill(rows, h("div.contrast-head.note", h("span"), names), paged(h("ul.contrast"), compared, 20, row));
  }
  watch(["compare", "against"], draw);
  return panel(
    "What sets a group apart",
    note("The topics whose mean shares differ most. Between small groups, that may be chance."),
    h("div.controls", first, "against", second),
    rows,
  );
}

/** @param {Groups} groups */
export function groupsView(groups) {
  if (!groups.names.length) return panel(`Topics by ${groups.column}`, note(groups.refused ?? "No group has a topic."));
  return h("div.halves", mixPanel(groups), groups.names.length > 1 && contrastPanel(groups));
}

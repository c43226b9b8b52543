// The tree of topics, with the sub-topics of a split under their parent.

import { searchFor } from "../data/address.js";
import { byPath, formerTopics, outline } from "../data/data.js";
import { findTopics, foundText } from "../data/lookup.js";
import { state, watch } from "../data/store.js";
import { arrowKeys, revealRow, searchBox } from "../widgets/controls.js";
import { all, fill, h, note, panel, svg } from "../widgets/dom.js";
import { percent, sum } from "../widgets/format.js";
import { topicLink } from "../widgets/names.js";

const TREE_ROW = 30;

/** A topic, or a former one with its `parts`. @typedef {{id: number, path: string, share: number, topic?: Topic, parts: Twig[]}} Twig */

/** @param {Twig[]} parts */
function sharedPath([first, ...others]) {
  let { path } = first;
  while (!others.every((other) => other.path.startsWith(path))) path = path.slice(0, -1);
  return path;
}

/** @param {number} id */
const splitFrom = (id) =>
  [...formerTopics.values()].find(({ fate, into }) => fate === "split" && into.includes(id))?.topic;

/** The topics under their parents, and those under theirs. @param {Topic[]} topics */
function twigsOf(topics) {
  /** @type {Map<number | undefined, (Topic | number)[]>} */
  const children = new Map();
  /** @param {Topic | number} child @param {number | undefined} parent */
  function adopt(child, parent) {
    if (parent !== undefined && !children.has(parent)) adopt(parent, splitFrom(parent));
    children.set(parent, [...(children.get(parent) ?? []), child]);
  }
  for (const topic of topics) adopt(topic, topic.parent ?? undefined);
  /** @param {number | undefined} parent @returns {Twig[]} */
  function below(parent) {
    const twigs = (children.get(parent) ?? []).map((child) => {
      if (typeof child !== "number")
        return { id: child.topic, path: child.path, share: child.share, topic: child, parts: [] };
      const parts = below(child);
      return { id: child, path: sharedPath(parts), share: sum(parts.map(({ share }) => share)), parts };
    });
    return twigs.sort(byPath);
  }
  return below(undefined);
}

/**
 * Adds the lines of a branch, and gives its row and its height above the leaves.
 * @param {{path: string, row: number}[]} leaves @param {number} depth @param {string[]} lines
 * @returns {{row: number, height: number}}
 */
function branch(leaves, depth, lines) {
  if (leaves.length === 1) return { row: leaves[0].row, height: 0 };
  const differing = leaves.findIndex(({ path }) => path[depth] !== leaves[0].path[depth]);
  if (differing < 0 && depth < leaves[0].path.length) return branch(leaves, depth + 1, lines);
  const split = Math.max(differing, 1);
  const [upper, lower] = [leaves.slice(0, split), leaves.slice(split)].map((side) => branch(side, depth + 1, lines));
  const height = Math.max(upper.height, lower.height) + 1;
  lines.push(`M${-upper.height} ${upper.row}H${-height}V${lower.row}H${-lower.height}`);
  return { row: (upper.row + lower.row) / 2, height };
}

/** @param {Twig} twig @param {number} level @param {Map<Topic, string>} [found] @returns {HTMLElement[]} */
function twigRows({ id, topic, share, parts }, level, found) {
  const why = topic && found?.get(topic);
  const parent = () => [h("span.badge.former", id), h("bdi.label", formerTopics.get(id)?.label ?? `Topic ${id}`)];
  const row = topic
    ? topicLink(topic, h("span.note", percent(share)), why && !topic.label.includes(why) && h("bdi.why", why))
    : h("div.link.parent", parent(), h("span.note", found ? "split" : `${percent(share)}, split`));
  row.classList.toggle("part", level > 0);
  row.style.setProperty("--level", `${level}`);
  return [row, ...parts.flatMap((part) => twigRows(part, level + 1, found))];
}

/** @param {Map<Topic, string>} [found] */
function drawnTree(found) {
  const rows = [];
  const leaves = [];
  /** @type {string[]} */
  const lines = [];
  for (const twig of twigsOf(outline.topics.filter((topic) => found?.has(topic) ?? true))) {
    // Guided topics come from no bisection, so they are on no branch.
    if (twig.path) leaves.push({ path: twig.path, row: rows.length + 0.5 });
    rows.push(...twigRows(twig, 0, found));
  }
  const width = (leaves.length && branch(leaves, 0, lines).height) + 0.2;
  const frame = { viewBox: `${-width} 0 ${width} ${rows.length}`, preserveAspectRatio: "none", "aria-hidden": true };
  return [
    svg("svg", { ...frame, width: 22 * width, height: TREE_ROW * rows.length }, svg("path", { d: lines.join("") })),
    arrowKeys(h("div", rows)),
  ];
}

export function treePanel() {
  const tree = h("div.tree.scrolls", { style: { "--row": `${TREE_ROW}px` } });
  const status = h("p.note", { role: "status" });
  function markChosen() {
    for (const row of all("button", tree))
      row.setAttribute("aria-pressed", `${row.dataset.key === `link ${state.topic?.topic}`}`);
    revealRow(tree, all('[aria-pressed="true"]', tree)[0]);
  }
  const search = searchBox("Search the tree", (text) => searchFor("tree", text));
  watch(["tree"], () => {
    const found = findTopics(state.tree);
    if (search.value !== state.tree) search.value = state.tree;
    fill(status, found && foundText(found));
    fill(tree, drawnTree(found));
    markChosen();
  });
  watch(["view", "topic"], () => (tree.isConnected ? markChosen() : queueMicrotask(markChosen)));
  const guided = outline.topics.some((topic) => topic.guided) ? " Guided topics stand apart." : "";
  return panel(
    "Topic tree",
    note(`Topics on one branch use similar words.${guided}`),
    h("div.controls", search),
    status,
    tree,
  );
}

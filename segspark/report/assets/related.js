// How topics relate: by their words, in the tree, and by the documents that they share.

const TREE_ROW = 30;

// Each node's row, its height above the leaves, and the lines to its children.
function branch(topics, depth, firstRow, lines) {
  const split = topics.findIndex((topic) => topic.path[depth] !== topics[0].path[depth]);
  if (topics.length === 1 || topics[0].path.length <= depth) return { row: firstRow + 0.5, height: 0 };
  if (split < 0) return branch(topics, depth + 1, firstRow, lines);
  const upper = branch(topics.slice(0, split), depth + 1, firstRow, lines);
  const lower = branch(topics.slice(split), depth + 1, firstRow + split, lines);
  const height = Math.max(upper.height, lower.height) + 1;
  lines.push(`M${-upper.height} ${upper.row}H${-height}V${lower.row}H${-lower.height}`);
  return { row: (upper.row + lower.row) / 2, height };
}

function topicTree() {
  const [topics, lines] = [[...data.topics].sort(byPath), []];
  const width = (topics.length && branch(topics, 0, 0, lines).height) + 0.2;
  const leaves = topics.map((topic) => topicLink(topic, h("span.note", percent(topic.share))));
  const frame = { viewBox: `${-width} 0 ${width} ${topics.length}`, preserveAspectRatio: "none", "aria-hidden": true };
  return h(
    "div.tree",
    { style: { "--row": `${TREE_ROW}px` } },
    svg("svg", { ...frame, width: 22 * width, height: TREE_ROW * topics.length }, svg("path", { d: lines.join("") })),
    arrowKeys(h("div", leaves)),
  );
}

function topicPairs() {
  const pairs = new Map();
  for (const topic of data.topics) {
    for (const [id, both] of topic.partners) {
      const [a, b] = [topic, data.topic.get(id)].sort((x, y) => x.topic - y.topic);
      pairs.set(`${a.topic} ${b.topic}`, { a, b, both, overlap: both / (a.documents + b.documents - both) });
    }
  }
  const sorted = [...pairs.values()].sort((x, y) => y.overlap - x.overlap || y.both - x.both);
  if (!sorted.length) return note("No document belongs to more than one topic.");
  return paged(h("ul.pairs"), sorted, 10, ({ a, b, both, overlap }) =>
    h(
      "li",
      h("div", topicLink(a), topicLink(b)),
      h("div", h("span", h("b", percent(overlap)), h("span.note", ` · ${plural(both, "doc")}`)), bar(overlap)),
    ),
  );
}

function relatedView() {
  return h(
    "div.halves",
    panel("Topic tree", note("Topics on one branch use similar words."), topicTree()),
    panel(
      "Topics that occur together",
      note("Of the documents about either topic, the part that is about both."),
      topicPairs(),
    ),
  );
}

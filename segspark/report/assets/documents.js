// The documents, each as a strip.

const shareOf = (doc) => doc.shares.get(state.topic?.topic) ?? 0;
const byTime = (a, b) => (a.time ?? "").localeCompare(b.time ?? "");

function documentOrders() {
  const dated = data.documents.some((doc) => doc.time);
  return {
    "Default order": (a, b) => shareOf(b) - shareOf(a) || a.order - b.order,
    ...(dated && { "Oldest first": byTime, "Newest first": (a, b) => byTime(b, a) }),
    "By title": (a, b) => a.name.localeCompare(b.name, "en", { numeric: true }),
    "Most topics": (a, b) => b.shares.size - a.shares.size,
    "Longest first": (a, b) => b.length - a.length,
  };
}

function documentRow(doc) {
  const about = [...doc.shares].map(([id, share]) => `${topicText(data.topic.get(id))}, ${percent(share)}`);
  const when = doc.time && moment(doc.time, data.timeUnit === "Y" ? "Y" : "D");
  const aside = state.topic ? (shareOf(doc) ? percent(shareOf(doc)) : "a little") : when;
  return h("button.document", { "aria-label": [doc.name, ...about].join("; "), onclick: () => go({ doc, at: undefined }) },
    h("span.name", { title: doc.name, dir: "auto" }, doc.name),
    h("span.aside", null, aside),
    strip(doc, (at) => go({ doc, at })));
}

function sampleNote() {
  const shown = data.documents.length;
  if (shown >= data.total) return null;
  const random = data.documents.filter((doc) => doc.sampled).length;
  const parts = [random && `${count(random)} drawn at random`, shown > random && `${count(shown - random)} picked to show each topic`];
  return h("p.note.sample", null,
    h("b", null, `A sample of ${count(shown)} of the ${count(data.total)} documents`),
    shown > 0 && `: ${parts.filter(Boolean).join(" and ")}`, ". Topic figures count them all.");
}

function documentList() {
  const orders = documentOrders();
  const [title, caption, rows] = [h("h2"), h("p.note", { role: "status" }), h("div")];
  const search = searchBox("Search titles and text", draw);
  const order = menu("Order of the documents", Object.keys(orders), draw);
  function draw() {
    const { topic } = state;
    const matches = matcher(search.value);
    const found = data.documents
      .filter((doc) => !topic || doc.shares.has(topic.topic) || doc.topics.includes(topic.topic))
      .filter((doc) => matches(doc.name, doc.id, ...doc.pieces.map(([, text]) => text)))
      .sort(orders[order.value]);
    order.options[0].label = topic ? "Most on this topic" : "Shuffled";
    fill(title, topic ? "Where it is" : "Documents", h("span.tally", null, count(found.length)));
    const how = topic ? "This topic’s passages are lit." : "Each strip is one document from start to end, coloured by topic.";
    fill(caption, found.length ? `${how} Open one to read it.` : "No document in this report matches.");
    fill(rows, paged(arrowKeys(h("div.document-list", { role: "group", "aria-label": "Documents" })), found, 60, documentRow));
  }
  watch(["topic"], draw);
  return h("section.panel.documents", null, h("div.heading", null, title, h("div.controls", null, search, order)), caption, sampleNote(), rows);
}

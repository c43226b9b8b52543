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
  const titleSaysWhen = doc.title?.includes(doc.time?.slice(0, 4));
  const aside = state.topic ? shareText(shareOf(doc)) : !titleSaysWhen && when;
  return h(
    "button.document",
    { "aria-label": [doc.name, ...about].join("; "), onclick: () => go({ doc, at: undefined }) },
    h("span.name", { title: doc.name, dir: "auto" }, doc.name),
    h("span.aside", { title: state.topic && "The topic’s share of this document" }, aside),
    strip(doc, (at) => go({ doc, at })),
  );
}

function sampleNote() {
  const shown = data.documents.length;
  if (shown >= data.total) return null;
  const random = data.documents.filter((doc) => doc.sampled).length;
  const parts = [
    random && `${count(random)} drawn at random`,
    shown > random && `${count(shown - random)} picked to show each topic`,
  ];
  return h(
    "p.note.sample",
    h("b", `A sample of ${count(shown)} of the ${count(data.total)} documents`),
    shown > 0 && `: ${parts.filter(Boolean).join(" and ")}`,
    ". The topics’ figures count all documents.",
  );
}

function listCaption(found) {
  if (!found.length) return "No document in this report matches.";
  const matching = state.sought.length ? `${plural(found.length, "document")} found. ` : "";
  if (!state.topic)
    return `${matching}Each strip is a document from start to end, coloured by topic. Open one to read it.`;
  const members = found.filter(shareOf).length;
  const others = members < found.length ? `, and in ${count(found.length - members)} more that touch on it` : "";
  return `Its passages are lit in ${plural(members, "document")} about it${others}.`;
}

function documentList() {
  const orders = documentOrders();
  const [title, caption, rows] = [h("h2"), h("p.note", { role: "status" }), h("div")];
  const search = searchBox("Search titles and text", () => apply({ sought: patterns(search.value) }));
  const order = menu("Order of the documents", Object.keys(orders), draw);
  function draw() {
    const { topic, sought } = state;
    const found = data.documents
      .filter((doc) => !topic || doc.shares.has(topic.topic) || doc.topics.includes(topic.topic))
      .filter((doc) => holdAll([doc.name, doc.id, ...doc.pieces.map(([, text]) => text)], sought))
      .sort(orders[order.value]);
    order.options[0].label = topic ? "Most on this topic" : "Shuffled";
    fill(title, topic ? "Where it is" : "Documents");
    fill(caption, listCaption(found));
    const list = arrowKeys(h("div.document-list", { role: "group", "aria-label": "Documents" }));
    fill(rows, paged(list, found, 40, documentRow));
  }
  watch(["topic", "sought"], draw);
  const heading = h("div.heading", title, h("div.controls", search, order));
  const style = { "--strip": data.documents.some((doc) => doc.name.length > 30) ? "60%" : "72%" };
  return h("section.panel.documents", { style }, heading, caption, sampleNote(), rows);
}

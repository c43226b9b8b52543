// The list of topics: search it, sort it, choose one.

const TOPIC_ORDERS = {
  "By share": (a, b) => b.share - a.share,
  "By documents": (a, b) => b.documents - a.documents,
  "By name": (a, b) => a.label.localeCompare(b.label),
  "By number": (a, b) => a.topic - b.topic,
  "By likeness": byPath,
};

function topicRow(topic) {
  const onclick = () => {
    go({ topic: topic === state.topic ? undefined : topic });
    document.querySelector(".card").scrollIntoView({ block: "nearest" });
  };
  return h(
    "button.topic",
    { onclick },
    topicName(topic),
    h("span.share", { title: "Share of the text" }, percent(topic.share)),
    bar(topic.share / (data.topics[0].share || 1), topic.colour),
    h("span.size", plural(topic.documents, "doc")),
  );
}

function topicList() {
  const rows = new Map(data.topics.map((topic) => [topic, topicRow(topic)]));
  const list = arrowKeys(h("div.topic-list", { role: "group", "aria-label": "Topics" }));
  const search = searchBox("Search topics", draw);
  const order = menu("Order of the topics", Object.keys(TOPIC_ORDERS), draw);
  function draw() {
    const sought = patterns(search.value);
    const found = data.topics.filter(
      ({ topic, label, terms }) => search.value === `${topic}` || holdAll([label, ...terms], sought),
    );
    fill(
      list,
      found.sort(TOPIC_ORDERS[order.value]).map((topic) => rows.get(topic)),
      !found.length && note("No topic matches."),
    );
  }
  draw();
  watch(["topic"], () => {
    rows.forEach((row, topic) => row.setAttribute("aria-pressed", topic === state.topic));
    const row = rows.get(state.topic);
    const hidden = row && (row.offsetTop < list.scrollTop || row.offsetTop > list.scrollTop + list.clientHeight);
    if (hidden) list.scrollTop = row.offsetTop - list.clientHeight / 2;
  });
  return h("section.panel.topics", h("h2", "Topics"), h("div.controls", search, order), list);
}

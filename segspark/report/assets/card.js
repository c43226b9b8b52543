// Above the strips: the chosen topic in detail, or else all topics over time.

function topicCard() {
  const card = h("section.panel.card");
  watch(["topic"], () => {
    card.hidden = !state.topic && !data.timeline;
    if (state.topic) fill(card, topicDetails(state.topic));
    else fill(card, data.timeline && [h("div.heading", h("h2", "Over time"), note(stackCaption())), stackedChart()]);
  });
  return card;
}

function clearTopic() {
  const row = document.querySelector('.topic[aria-pressed="true"]');
  go({ topic: undefined });
  row?.focus();
}

function topicDetails(topic) {
  const size = [
    `${percent(topic.share)} of the text`,
    plural(topic.documents, "document"),
    plural(topic.passages, "passage"),
  ];
  const partner = ([id, both]) =>
    topicLink(data.topic.get(id), h("span.note", `in ${percent(both / topic.documents)}`));
  const context = [
    topic.trend && [h("h3", "Over time"), trendChart(topic)],
    topic.partners.length > 0 && [
      h("h3", "Also in its documents"),
      h("div.partners", topic.partners.slice(0, 3).map(partner)),
    ],
  ];
  return [
    h("div.heading", h("h2", { tabindex: -1 }, topicName(topic)), button("All topics", clearTopic)),
    note(dotted(size)),
    h("ul.terms", { "aria-label": "Distinctive words" }, each("li", topic.terms)),
    h("div.facets", topic.examples.length > 0 && bestPassages(topic), h("div", context)),
  ];
}

function bestPassages(topic) {
  const quote = h("div", { "aria-live": "polite" });
  const pages = topic.examples.map((_, i) =>
    h("button.plain", { "aria-label": `Passage ${i + 1}`, onclick: () => show(i) }, i + 1),
  );
  function show(page) {
    const { doc_id, start, text } = topic.examples[page];
    const doc = data.document.get(doc_id);
    pages.forEach((button, i) => button.setAttribute("aria-pressed", i === page));
    fill(
      quote,
      h("blockquote", { dir: "auto", tabindex: 0, style: { "--c": topic.colour } }, text),
      doc && holds(doc, start)
        ? h("button.source", { onclick: () => go({ doc, at: start }) }, "Read in ", h("bdi", doc.name))
        : note("From ", h("bdi", doc?.name ?? doc_id)),
    );
  }
  show(0);
  return h("div", h("div.heading", h("h3", "Best passages"), h("div.pages", pages)), quote);
}

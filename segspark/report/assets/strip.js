// How a topic looks everywhere: a colour and a number. And a document as a strip of them.

const badge = (topic) => h("span.badge", { style: { "--c": topic.colour } }, topic.topic);
const guidedMark = (topic) => (topic.guided ? [h("span.guided", { title: "You asked for this topic" }, "guided")] : []);
const topicName = (topic) => [badge(topic), h("bdi.label", { title: topic.label }, topic.label, guidedMark(topic))];
const topicText = (topic) => (topic ? `${topic.topic}: ${topic.label}` : "No topic");

function topicLink(topic, ...more) {
  return h("button.link", { onclick: () => showTopic(topic) }, topicName(topic), more);
}

function showTopic(topic) {
  go({ view: "topics", topic });
  document.querySelector(".card h2").focus();
}

// Neighbouring passages of one topic, joined.
function runs(doc) {
  const found = [];
  doc.topics.forEach((id, i) => {
    if (found.at(-1)?.id !== id) found.push({ id, topic: data.topic.get(id), start: doc.starts[i] });
    found.at(-1).end = doc.starts[i + 1] ?? doc.length;
  });
  return found;
}

// `onpick` gets the offset of the run that was clicked.
function strip(doc, onpick) {
  const parts = runs(doc).map(({ topic, start, end }) => {
    const kind = state.topic ? (topic === state.topic ? ".lit" : ".dim") : topic ? "" : ".none";
    const style = { "flex-grow": end - start, "--c": topic?.colour ?? "var(--line)" };
    const onclick = (event) => {
      event.stopPropagation();
      onpick(start);
    };
    const named = topic && kind !== ".dim" && end - start > doc.length / 60;
    const name = named && h("span.within", h("b", topic.topic), h("bdi", topic.label));
    return h(`span.run${kind}`, { style, title: topicText(topic), onclick }, name);
  });
  return h("span.strip", { "aria-hidden": true }, parts);
}

// One document's text, with its passages marked.

// The text that the report holds, in order: {text, start, passage} with the index of a passage if it is in one,
// and {skipped} for a number of characters left out.
function stretches(doc) {
  const found = [];
  let reached = 0;
  for (const [from, text] of doc.pieces) {
    const points = Array.from(text);
    const to = from + points.length;
    const take = (end, passage) => {
      if (end <= reached) return;
      found.push({ text: points.slice(reached - from, end - from).join(""), start: reached, passage });
      reached = end;
    };
    found.push({ skipped: from - reached });
    reached = from;
    doc.starts.forEach((start, i) => {
      take(Math.min(start, to));
      take(Math.min(doc.ends[i], to), i);
    });
    take(to);
  }
  found.push({ skipped: doc.length - reached });
  // So few characters between two pieces are the break between paragraphs.
  return found.filter(({ text, skipped }) => skipped > 4 || text?.trim());
}

function passageBlocks(doc) {
  let before;
  return stretches(doc).map(({ text, start, passage, skipped }) => {
    const id = doc.topics[passage];
    const follows = id === before;
    before = id;
    if (skipped) return h("p.skipped", null, `${plural(skipped, "character")} left out`);
    const topic = data.topic.get(id);
    const title = topic && `${topicText(topic)}\nScore ${(doc.scores[passage] / 100).toFixed(2)}`;
    const style = { "--c": topic?.colour ?? "var(--line)" };
    return h(follows ? "div.passage.follows" : "div.passage", { style, "data-start": start, "data-topic": id },
      h("div.margin", { title }, !follows && passage != null && (topic ? topicName(topic) : "No topic")),
      h("p.text", { dir: "auto" }, text));
  });
}

function documentFacts(doc) {
  const facts = [doc.time && moment(doc.time, data.timeUnit), doc.title && doc.id, doc.source !== doc.id && doc.source];
  const all = [...facts, ...doc.columns.map((pair) => pair.join(": ")), plural(doc.length, "character")].filter(Boolean);
  const cut = doc.held < doc.length && h("b", null, `Cut short: this report holds ${percent(doc.held / doc.length)} of the text.`);
  return note(all.map((fact, i) => [i > 0 && " · ", h("bdi", null, fact)]), cut && [" · ", cut]);
}

// Its memberships with their shares, then the topics that only have passages in it.
function documentTopics(doc) {
  const ids = new Set([...doc.shares.keys(), ...doc.topics]);
  return [...ids].map((id) => data.topic.get(id)).filter(Boolean).map((topic) => {
    const onclick = () => go({ topic: topic === state.topic ? undefined : topic, at: undefined });
    const share = doc.shares.get(topic.topic);
    const name = share ? [topicName(topic), h("b", null, percent(share))] : badge(topic);
    return [topic, h("button.chip", { onclick, title: topicText(topic) }, name)];
  });
}

function reader() {
  const dialog = h("dialog.reader", {
    "aria-labelledby": "reader-title",
    onclose: () => state.doc && !dialog.open && go({ doc: undefined }),
    onclick: (event) => event.target === dialog && dialog.close(),
  });
  let light;
  watch(["doc"], () => {
    light = null;
    if (!state.doc) return dialog.close();
    light = fillReader(dialog, state.doc);
    if (!dialog.open) dialog.showModal();
    light();
  });
  watch(["topic"], () => light?.());
  return dialog;
}

// Returns the function that lights up the chosen topic.
function fillReader(dialog, doc) {
  const chips = documentTopics(doc);
  const [map, steps, lens] = [h("div"), h("div.steps"), h("span.lens")];
  const body = h("div.body", { tabindex: 0, autofocus: "", onscroll: moveLens }, passageBlocks(doc));
  const passages = [...body.querySelectorAll(".passage")];
  const reveal = (passage) => passage && (body.scrollTop = passage.offsetTop - 16);
  const jump = (at) => reveal(passages.findLast((passage) => passage.dataset.start <= at));

  function moveLens() {
    const seen = passages.find((passage) => passage.offsetTop + passage.offsetHeight > body.scrollTop + 24);
    lens.style.left = `${(100 * (seen?.dataset.start ?? 0)) / doc.length}%`;
  }

  function stepper(lit) {
    const firsts = lit.filter((passage) => !passage.classList.contains("follows"));
    const place = h("span.note", { role: "status" });
    let at = -1;
    const step = (by) => {
      at = at < 0 && by < 0 ? firsts.length - 1 : (at + by + firsts.length) % firsts.length;
      place.textContent = `Topic ${state.topic.topic}: place ${at + 1} of ${firsts.length}`;
      reveal(firsts[at]);
    };
    step(1);
    return [place, h("button.plain", { onclick: () => step(-1) }, "Previous"), h("button.plain", { onclick: () => step(1) }, "Next")];
  }

  fill(dialog,
    h("header", null,
      h("div.heading", null, h("h2", { id: "reader-title", dir: "auto" }, doc.name), h("button.plain", { onclick: () => dialog.close() }, "Close")),
      documentFacts(doc),
      h("div.map", null, map, lens),
      h("div.chips", null, chips.map(([, chip]) => chip)),
      steps),
    body);

  return () => {
    const id = state.topic?.topic;
    const lit = passages.filter((passage) => passage.dataset.topic === `${id}`);
    passages.forEach((passage) => passage.classList.toggle("lit", passage.dataset.topic === `${id}`));
    body.classList.toggle("choosing", lit.length > 0);
    chips.forEach(([topic, chip]) => chip.setAttribute("aria-pressed", topic === state.topic));
    fill(map, strip(doc, jump));
    const why = doc.topics.includes(id) ? "Its passages are in the text that was left out." : "It runs through this document, but is the nearest topic of no passage.";
    fill(steps, lit.length ? stepper(lit) : (doc.shares.has(id) || doc.topics.includes(id)) && note(`Topic ${id}: ${why}`));
    if (state.at != null) jump(state.at);
    moveLens();
  };
}

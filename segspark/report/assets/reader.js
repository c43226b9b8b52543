// The open document: its facts, strip and topics above its text.

function documentFacts({ id, title, source, time, columns, held, length }) {
  const facts = [
    time && moment(time, data.timeUnit),
    title && id,
    source !== id && source,
    ...columns.map((pair) => pair.join(": ")),
    plural(length, "character"),
    held < length && h("b", `Cut short: this report holds ${percent(held / length)} of the text.`),
  ];
  return note(dotted(facts));
}

function topicChip(doc, topic) {
  const onclick = () => go({ topic: topic === state.topic ? undefined : topic, at: undefined });
  const share = doc.shares.get(topic.topic);
  const chip = h(share ? "button.chip" : "button.chip.minor", { onclick, title: topicText(topic) });
  return fill(chip, topicName(topic), h("b", shareText(share)));
}

function whyUnlit(doc, id) {
  if (doc.topics.includes(id)) return note(`The passages of topic ${id} are in the text that was left out.`);
  return doc.shares.has(id) && note(`Topic ${id} runs through this document, but each passage is nearer to another.`);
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
    dialog.querySelector(".body").focus();
    light();
  });
  watch(["topic"], () => light?.());
  return dialog;
}

// Returns the function that lights up the chosen topic.
function fillReader(dialog, doc) {
  // Its memberships come first, then the topics that only have passages in it.
  const topics = [...doc.shares.keys(), ...doc.topics].map((id) => data.topic.get(id)).filter(Boolean);
  const chips = new Map([...new Set(topics)].map((topic) => [topic, topicChip(doc, topic)]));
  const [map, steps, lens] = [h("div"), h("div.steps"), h("span.lens")];
  const body = h("div.body", { tabindex: 0, onscroll: moveLens }, places(doc));
  const passages = [...body.querySelectorAll(".passage")];
  const reveal = (element) => element && (body.scrollTop = element.offsetTop - 36);
  const passageAt = (at) => passages.findLast((passage) => passage.dataset.start <= at);

  function moveLens() {
    const seen = passages.find((passage) => passage.offsetTop + passage.offsetHeight > body.scrollTop + 40);
    lens.style.left = `${(100 * (seen?.dataset.start ?? 0)) / doc.length}%`;
  }

  function stepper(lit, target) {
    const place = h("span.note", { role: "status" });
    let at = Math.max(lit.indexOf(target?.closest(".place")), 0);
    const step = (by) => {
      at = (at + by + lit.length) % lit.length;
      place.textContent = `Topic ${state.topic.topic}: place ${at + 1} of ${lit.length}`;
      reveal(lit[at]);
    };
    step(0);
    return [place, lit.length > 1 && [button("Previous", () => step(-1)), button("Next", () => step(1))]];
  }

  const title = h("h2", { id: "reader-title", dir: "auto" }, doc.name);
  const close = button("Close", () => dialog.close());
  const guide = [h("div.map", map, lens), h("div.chips", [...chips.values()]), steps];
  fill(dialog, h("header", h("div.heading", title, close), documentFacts(doc), guide), body);

  return () => {
    const id = state.topic?.topic;
    const all = [...body.querySelectorAll(".place")];
    const lit = all.filter((place) => place.classList.toggle("lit", place.dataset.topic === `${id}`));
    body.classList.toggle("choosing", lit.length > 0);
    chips.forEach((chip, topic) => chip.setAttribute("aria-pressed", topic === state.topic));
    map.replaceChildren(strip(doc, (at) => reveal(passageAt(at))));
    const match = body.querySelector(lit.length ? ".lit mark" : "mark");
    const target = state.at == null ? match?.parentNode : passageAt(state.at);
    fill(steps, lit.length ? stepper(lit, target) : whyUnlit(doc, id));
    reveal(target);
    moveLens();
  };
}

// A document's text, cut into passages and labelled.

const holds = (doc, at) => doc.pieces.some(([from, text]) => from <= at && at < from + Array.from(text).length);

// The text that the report holds, in order: {text, start, passage} with the index of a passage if it is in one,
// and {skipped} for a number of characters left out.
function stretches(doc) {
  const found = [];
  let reached = 0;
  for (const [from, text] of doc.pieces) {
    // Offsets count code points, but a JavaScript string counts an emoji as two.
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

function withMatches(text) {
  if (!state.sought.length) return text;
  const any = new RegExp(`(${state.sought.map((pattern) => pattern.source).join("|")})`, "iu");
  return text.split(any).map((part, i) => (i % 2 ? h("mark", part) : part));
}

// Neighbouring passages of one topic form a place, which has one label.
function places(doc) {
  const found = [];
  for (const { text, start, passage, skipped } of stretches(doc)) {
    if (skipped) {
      found.push(h("p.skipped", `${plural(skipped, "character")} left out`));
      continue;
    }
    const topic = data.topic.get(doc.topics[passage]);
    const id = `${topic?.topic ?? "none"}`;
    if (found.at(-1)?.dataset.topic !== id) {
      const label = h("div.margin", topic ? topicName(topic) : "No topic");
      const style = { "--c": topic?.colour ?? "var(--line)" };
      found.push(h("section.place", { "data-topic": id, style }, label, h("div")));
    }
    const score = topic && `score ${(doc.scores[passage] / 100).toFixed(2)}`;
    const paragraph = h("p.passage", { dir: "auto", "data-start": start, "data-score": score }, withMatches(text));
    found.at(-1).lastChild.append(paragraph);
  }
  return found;
}

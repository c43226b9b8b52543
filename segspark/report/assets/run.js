// The run: what went in, what was left out, how it was set up and how long it took.

const filled = (object) => Object.keys(object ?? {}).length > 0;

function factTable(facts, name = sentence) {
  const known = Object.entries(facts).filter(([, value]) => value !== undefined);
  const rows = known.map(([key, value]) => [name(key), anyValue(value)]);
  return h("div.facts", table(null, rows));
}

const factPanel = (title, facts, name) => filled(facts) && panel(title, factTable(facts, name));

function stagesPanel(stages) {
  const longest = Math.max(...stages.map((stage) => stage.seconds)) || 1;
  const rows = stages.map(({ name, seconds, jobs }) => [
    name,
    bar(seconds / longest),
    `${seconds.toFixed(2)} s`,
    anyValue(jobs),
  ]);
  const total = `${sum(stages.map((stage) => stage.seconds)).toFixed(1)} seconds in all.`;
  return panel("Stages", note(total), h("div.stages", table(["Stage", "", "Time", "Jobs"], rows)));
}

function rejectedPanel() {
  const total = data.counts.rejected ?? data.rejected.length;
  if (!total) return panel("Rejected records", note("None: every record was read."));
  const rows = data.rejected.map(({ source, line, doc_id, reason }) => [source, line, doc_id, reason].map(anyValue));
  return panel(
    "Rejected records",
    note(
      `${plural(total, "record")} could not be used.`,
      rows.length < total && ` The first ${count(rows.length)} are listed; the table rejected/ has them all.`,
    ),
    factTable(data.run.rejected_reasons ?? {}),
    h("div.scroller", { tabindex: 0 }, table(["Source", "Line", "Id", "Reason"], rows)),
  );
}

// `scale` keeps the first few values, which are far the largest gains, from flattening the rest.
function curveChart(curve, key, title, scale = Number) {
  const heights = curve.map((point) => scale(Math.max(point[key] ?? 0, 0)));
  const top = Math.max(...heights) || 1;
  const bars = curve.map(({ k, [key]: value }, i) => {
    const attributes = { style: { height: `${(100 * heights[i]) / top}%` }, title: `k = ${k}: ${anyValue(value)}` };
    return k === data.topics.length ? h("span.chosen", attributes, h("i", k)) : h("span", attributes);
  });
  const ends = [curve[0], curve.at(-1)].map((point) => h("span", `k = ${point.k}: ${anyValue(point[key])}`));
  return [h("h3", title), h("div.curve", { role: "img", "aria-label": title }, bars), h("div.axis.ends", ends)];
}

function curvePanel(curve) {
  return panel(
    "How many topics",
    note(`The number of topics, k = ${data.topics.length}, was chosen automatically. Set -k for fewer or more.`),
    curveChart(curve, "cohesion", "Cohesion: mean cosine to the topic’s centroid"),
    curveChart(curve, "gain", "Gain over one topic fewer, on a square-root scale", Math.sqrt),
  );
}

function previousPanel({ continued = [], new: added = [], ended = [] }) {
  const links = data.topics.filter(({ topic }) => added.includes(topic)).map((topic) => topicLink(topic));
  return panel(
    "Since the previous model",
    note(`${count(continued.length)} continued, ${count(added.length)} new, ${count(ended.length)} ended.`),
    filled(links) && [h("h3", "New"), links],
    filled(ended) && [h("h3", "Ended"), h("ul", each("li", ended.map(topicText)))],
  );
}

function runView() {
  const { run } = data;
  const { command, created, inputs, language, engine } = run;
  const left = [
    filled(run.warnings) && panel("Warnings", h("ul.warnings", each("li", run.warnings))),
    factPanel("This run", { command, created, inputs, language, engine: engine?.name, partitions: engine?.partitions }),
    factPanel("Counts", run.counts),
    factPanel("Fit", run.fit),
    factPanel("Versions", { segspark: run.segspark, ...run.versions }, String),
  ];
  const right = [
    filled(run.k_curve) && curvePanel(run.k_curve),
    filled(run.previous) && previousPanel(run.previous),
    factPanel("Drift from the fitted collection", run.drift),
    filled(run.stages) && stagesPanel(run.stages),
    rejectedPanel(),
    factPanel("Settings", run.settings, (key) => h("code", key)),
  ];
  return h("div.halves", each("div.stack", [left, right]));
}

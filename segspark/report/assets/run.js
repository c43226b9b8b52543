// The run: what went in, what was left out, how it was set up and how long it took.

const factTable = (facts, name = sentence) =>
  h("div.facts", null, table(null, Object.entries(facts).filter(([, value]) => value !== undefined).map(([key, value]) => [name(key), anyValue(value)])));
const filled = (object) => Object.keys(object ?? {}).length > 0;

function stagesPanel(stages) {
  const longest = Math.max(...stages.map((stage) => stage.seconds)) || 1;
  const rows = stages.map(({ name, seconds, jobs }) => [name, bar(seconds / longest), `${seconds.toFixed(2)} s`, anyValue(jobs)]);
  const total = `${sum(stages.map((stage) => stage.seconds)).toFixed(1)} seconds in all.`;
  return panel("Stages", note(total), h("div.stages", null, table(["Stage", "", "Time", "Jobs"], rows)));
}

function rejectedPanel() {
  const total = data.counts.rejected ?? data.rejected.length;
  if (!total) return panel("Rejected records", note("None: every record was read."));
  const rows = data.rejected.map(({ source, line, doc_id, reason }) => [source, line, doc_id, reason].map(anyValue));
  return panel("Rejected records",
    note(`${plural(total, "record")} could not be used.`, rows.length < total && ` The first ${count(rows.length)} are listed; the table rejected/ has them all.`),
    factTable(data.run.rejected_reasons ?? {}),
    h("div.scroller", { tabindex: 0 }, table(["Source", "Line", "Id", "Reason"], rows)));
}

function curveChart(curve, key, title) {
  const top = Math.max(...curve.map((point) => point[key] ?? 0)) || 1;
  const chosen = (k) => k === data.topics.length;
  const bars = curve.map((point) => {
    const style = { height: `${(100 * Math.max(point[key] ?? 0, 0)) / top}%` };
    return h(chosen(point.k) ? "span.chosen" : "span", { style, title: `k = ${point.k}: ${anyValue(point[key])}` }, chosen(point.k) && h("i", null, `k = ${point.k}`));
  });
  const ends = [curve[0], curve.at(-1)].map((point) => h("span", null, `k = ${point.k}: ${anyValue(point[key])}`));
  return [h("h3", null, title), h("div.curve", { role: "img", "aria-label": title }, bars), h("div.axis.ends", null, ends)];
}

function curvePanel(curve) {
  return panel("How many topics",
    note(`The number of topics, k = ${data.topics.length}, was chosen automatically. Set -k for fewer or more.`),
    curveChart(curve, "cohesion", "Cohesion: mean cosine to the topic’s centroid"),
    curveChart(curve, "gain", "Gain in cohesion from one more topic"));
}

function previousPanel({ continued = [], new: added = [], ended = [] }) {
  const links = added.map((id) => data.topic.get(id)).filter(Boolean).map((topic) => h("li", null, topicLink(topic)));
  return panel("Since the previous model",
    note(`${count(continued.length)} continued, ${count(added.length)} new, ${count(ended.length)} ended.`),
    links.length > 0 && [h("h3", null, "New"), h("ul", null, links)],
    ended.length > 0 && [h("h3", null, "Ended"), h("ul", null, ended.map((topic) => h("li", null, topicText(topic))))]);
}

function runView() {
  const { command, created, inputs, language, engine, segspark, versions, warnings, fit, drift, stages, k_curve, previous, settings } = data.run;
  return h("div.halves", null,
    h("div.stack", null,
      filled(warnings) && panel("Warnings", h("ul.warnings", null, warnings.map((warning) => h("li", null, warning)))),
      panel("This run", factTable({ command, created, inputs, language, engine: engine?.name, partitions: engine?.partitions })),
      panel("Counts", factTable({ ...data.counts, ...fit })),
      panel("Versions", factTable({ segspark, ...versions }, String))),
    h("div.stack", null,
      filled(k_curve) && curvePanel(k_curve),
      filled(previous) && previousPanel(previous),
      filled(drift) && panel("Drift from the fitted collection", factTable(drift)),
      filled(stages) && stagesPanel(stages),
      rejectedPanel(),
      filled(settings) && panel("Settings", factTable(settings, (key) => h("code", null, key)))));
}

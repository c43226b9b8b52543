// Shares over time: all topics stacked, and each by itself.

const MOST_STACKED = 20;
const UNIT_NAMES = { s: "second", m: "minute", h: "hour", D: "day", M: "month", Y: "year" };

function stepName() {
  const [size, unit] = data.timeline.step;
  const named = { "7D": "week", "3M": "quarter", "10Y": "decade" }[size + unit];
  return named ?? (size > 1 ? `${size}-${UNIT_NAMES[unit]} period` : UNIT_NAMES[unit]);
}

const periodStart = (i) => moment(data.timeline.starts[i], data.timeline.step[1]);

function periodName(i) {
  const [size, unit] = data.timeline.step;
  if (size === 1) return periodStart(i);
  return unit === "Y"
    ? `${periodStart(i)}–${Number(periodStart(i)) + size - 1}`
    : `the ${stepName()} from ${periodStart(i)}`;
}

// Years fall on round numbers; longer labels mark only the two ends.
function timeAxis(most) {
  const {
    starts,
    step: [size, unit],
  } = data.timeline;
  if (unit !== "Y" || most <= 2)
    return h(
      "div.axis.ends",
      [0, starts.length - 1].map((i) => h("span", periodStart(i))),
    );
  const every = [1, 2, 5, 10, 20, 50, 100, 200, 1000].find(
    (years) => years % size === 0 && starts.length * size <= years * most,
  );
  return h(
    "div.axis",
    starts.map((_, i) => h("span", periodStart(i) % every === 0 && h("i", periodStart(i)))),
  );
}

// `tops` has, for each period, the share that fills the chart's height.
function columns(topics, tops, onpick) {
  const { documents } = data.timeline;
  const blocks = documents.map((n, i) => {
    let reached = 0;
    const period = `${periodName(i)} (${plural(n, "document")})`;
    return topics
      .filter(({ trend }) => trend[i])
      .map((topic) => {
        const height = topic.trend[i] / tops[i];
        reached += height;
        const box = {
          x: i + 0.04,
          width: 0.92,
          y: 1 - reached,
          height,
          fill: topic.colour,
          onclick: () => onpick?.(topic),
        };
        return svg("rect", box, svg("title", `${topicText(topic)}\n${percent(topic.trend[i])} in ${period}`));
      });
  });
  const chart = { viewBox: `0 0 ${documents.length} 1`, preserveAspectRatio: "none", "aria-hidden": true };
  return svg("svg", { class: "columns", ...chart }, blocks);
}

function stackedChart() {
  const topics = data.topics.slice(0, MOST_STACKED).sort(byPath);
  const totals = data.timeline.starts.map((_, i) => sum(topics.map(({ trend }) => trend[i])));
  const tops = topics.length === data.topics.length ? totals : totals.map(() => Math.max(...totals));
  return [h("div.plot", columns(topics, tops, showTopic), stackLabels(topics, tops)), timeAxis(7)];
}

// Each topic's number, where its band is thickest.
function stackLabels(topics, tops) {
  return topics.map((topic, level) => {
    const peak = peakOf(topic);
    const top = tops[peak];
    const middle = sum(topics.slice(0, level).map(({ trend }) => trend[peak])) + topic.trend[peak] / 2;
    const style = { left: `${(100 * (peak + 0.5)) / topic.trend.length}%`, top: `${100 - (100 * middle) / top}%` };
    return topic.trend[peak] / top > 0.08 && h("i", { style, "aria-hidden": true }, topic.topic);
  });
}

function stackCaption() {
  const which = data.topics.length > MOST_STACKED ? `The ${MOST_STACKED} largest topics` : "The mix of topics";
  const { strays } = data.timeline;
  return `${which}, by ${stepName()}.${strays ? ` Left out: ${plural(strays, "document")} dated far from the rest.` : ""}`;
}

const peakOf = (topic) => topic.trend.indexOf(Math.max(...topic.trend));

function trendChart(topic) {
  const peak = peakOf(topic);
  const caption = topic.trend[peak]
    ? `Peak: ${percent(topic.trend[peak])} in ${periodName(peak)}`
    : "In no dated document";
  return h(
    "div.trend",
    note(caption),
    columns(
      [topic],
      topic.trend.map(() => topic.trend[peak]),
    ),
    timeAxis(2),
  );
}

function timeView() {
  const centre = ({ trend }) => sum(trend.map((share, i) => share * i)) / (sum(trend) || 1);
  const orders = {
    "Earliest first": (a, b) => centre(a) - centre(b),
    "Latest first": (a, b) => centre(b) - centre(a),
    "Largest first": (a, b) => b.share - a.share,
  };
  const tiles = h("div");
  const order = menu("Order of the charts", Object.keys(orders), draw);
  function draw() {
    const sorted = [...data.topics].sort(orders[order.value]);
    fill(
      tiles,
      paged(h("ul.tiles"), sorted, 48, (topic) => h("li", topicLink(topic), trendChart(topic))),
    );
  }
  draw();
  const heading = h(
    "div.heading",
    h("div", h("h2", "Topic by topic"), note("Mean share of a document. Each chart has its own scale.")),
    order,
  );
  return h(
    "div.stack",
    panel("Topics over time", note(stackCaption()), stackedChart()),
    h("section.panel", heading, tiles),
  );
}

// Shares over time: all topics stacked, and each by itself.

const MOST_STACKED = 20;
const ROUND_YEARS = [1, 2, 5, 10, 20, 50, 100, 200, 1000, 5000];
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

const endsAxis = () => h("div.axis.ends", each("span", [0, data.timeline.starts.length - 1].map(periodStart)));

// Years fall on round numbers. Other labels are longer, and fewer of them fit.
function timeAxis() {
  const { starts, step } = data.timeline;
  const [size, unit] = step;
  const years = ROUND_YEARS.find((n) => n % size === 0 && starts.length * size <= n * 7);
  const every = Math.ceil(starts.length / 3);
  const marked = (i) => (unit === "Y" ? periodStart(i) % years === 0 : i % every === Math.floor((every - 1) / 2));
  const labels = starts.map((_, i) => marked(i) && h("i", periodStart(i)));
  return h("div.axis", each("span", labels));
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
  return [h("div.plot", columns(topics, tops, showTopic), stackLabels(topics, tops)), timeAxis()];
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
  const left = strays ? ` Left out: ${plural(strays, "document")} dated far from the rest.` : "";
  return `${which}, by ${stepName()}.${left}`;
}

const peakOf = (topic) => topic.trend.indexOf(Math.max(...topic.trend));

function trendChart(topic) {
  const peak = peakOf(topic);
  const caption = topic.trend[peak]
    ? `Peak: ${percent(topic.trend[peak])} in ${periodName(peak)}`
    : "In no dated document";
  const tops = topic.trend.map(() => topic.trend[peak]);
  return h("div.trend", note(caption), columns([topic], tops), endsAxis());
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
    const tile = (topic) => h("li", topicLink(topic), trendChart(topic));
    fill(tiles, paged(h("ul.tiles"), sorted, 48, tile));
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

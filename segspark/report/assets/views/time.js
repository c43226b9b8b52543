// Shares over time: all topics stacked, and each by itself.

import { byPath, counts, outline } from "../data/data.js";
import { menu, paged } from "../widgets/controls.js";
import { each, fill, h, note, panel, svg } from "../widgets/dom.js";
import { moment, percent, plural, sum } from "../widgets/format.js";
import { showTopic, topicLink, topicText } from "../widgets/names.js";

export const MOST_STACKED = 20;
const ROUND_YEARS = [1, 2, 5, 10, 20, 50, 100, 200, 1000, 5000];
/** @type {Record<string, string>} */
const UNIT_NAMES = { s: "second", m: "minute", h: "hour", D: "day", M: "month", Y: "year" };

/** @param {Timeline} timeline */
function stepName({ step: [size, unit] }) {
  const named = { "7D": "week", "3M": "quarter", "10Y": "decade" }[size + unit];
  return named ?? (size > 1 ? `${size}-${UNIT_NAMES[unit]} period` : UNIT_NAMES[unit]);
}

/** @param {Timeline} timeline @param {number} i */
const periodStart = ({ starts, step }, i) => moment(starts[i], step[1]);

/** @param {Timeline} timeline @param {number} i */
function periodName(timeline, i) {
  const [[size, unit], start] = [timeline.step, periodStart(timeline, i)];
  if (size === 1) return start;
  return unit === "Y" ? `${start}–${Number(start) + size - 1}` : `the ${stepName(timeline)} from ${start}`;
}

/** Years fall on round numbers. Other labels are longer, and fewer of them fit. @param {Timeline} timeline */
function timeAxis(timeline, mostYears = 7) {
  const [{ starts }, [size, unit]] = [timeline, timeline.step];
  const years = ROUND_YEARS.find((n) => n % size === 0 && starts.length * size <= n * mostYears) ?? size;
  const every = Math.ceil(starts.length / (unit === "M" || unit === "D" ? 3 : 2));
  const labels = starts.map((_, i) => {
    const start = periodStart(timeline, i);
    const marked = unit === "Y" ? Number(start) % years === 0 : i % every === Math.floor((every - 1) / 2);
    return marked && h("i", start);
  });
  return h("div.axis", each("span", labels));
}

/** `top` is the share that fills the chart's height. @param {Timeline} timeline @param {Topic[]} topics @param {number} top @param {(topic: Topic) => void} [onpick] */
function columns(timeline, topics, top, onpick) {
  const blocks = timeline.documents.map((n, i) => {
    const period = `${periodName(timeline, i)} (${plural(n, "document")})`;
    const slot = { x: i + 0.04, width: 0.92 };
    let reached = 0;
    const bands = topics
      .filter(({ trend }) => trend[i])
      .map((topic) => {
        const height = topic.trend[i] / top;
        reached += height;
        const box = { ...slot, y: 1 - reached, height, fill: topic.colour, onclick: () => onpick?.(topic) };
        return svg("rect", box, svg("title", `${topicText(topic)}\n${percent(topic.trend[i])} in ${period}`));
      });
    return [onpick && n > 0 && svg("rect", { ...slot, class: "rest", y: 0, height: 1 }), bands];
  });
  const chart = { viewBox: `0 0 ${timeline.documents.length} 1`, preserveAspectRatio: "none", "aria-hidden": true };
  return svg("svg", { class: "columns", ...chart }, blocks);
}

/** @param {Topic} topic */
const peakOf = (topic) => topic.trend.indexOf(Math.max(...topic.trend));

/** The height of a column is 100%, or more where guided topics overlap. @param {Timeline} timeline */
export function stackedChart(timeline) {
  const topics = outline.topics.slice(0, MOST_STACKED).sort(byPath);
  const totals = timeline.starts.map((_, i) => sum(topics.map(({ trend }) => trend[i])));
  const top = Math.max(1, ...totals);
  // Each topic's number stands where its band is thickest.
  const labels = topics.map((topic, level) => {
    const peak = peakOf(topic);
    const middle = sum(topics.slice(0, level).map(({ trend }) => trend[peak])) + topic.trend[peak] / 2;
    const style = { left: `${(100 * (peak + 0.5)) / topic.trend.length}%`, top: `${100 - (100 * middle) / top}%` };
    return topic.trend[peak] / top > 0.08 && h("i", { style, "aria-hidden": true }, topic.topic);
  });
  const scale = [0, 0.5, 1].map((share) =>
    h("span", { style: { top: `${100 - (100 * share) / top}%` } }, percent(share)),
  );
  const plot = h("div.plot", columns(timeline, topics, top, showTopic), labels, h("div.scale", scale));
  return h("div.stacked", plot, timeAxis(timeline));
}

/** @param {Timeline} timeline */
export function stackCaption(timeline) {
  const others = outline.topics.length > MOST_STACKED ? ` Grey is all but the ${MOST_STACKED} largest topics.` : "";
  const undated = counts.documents - sum(timeline.documents) - timeline.strays;
  const missing = [
    undated > 0 && `${plural(undated, "document")} without a date`,
    timeline.strays && `${plural(timeline.strays, "document")} dated far from the rest`,
  ].filter(Boolean);
  const left = missing.length ? ` Left out: ${missing.join(", and ")}.` : "";
  return note(`Mean share of a document, by ${stepName(timeline)}.${others}${left}`);
}

/** Its caption gives the peak. The period that is touched or pointed at is read out in place of the axis. @param {Timeline} timeline @param {Topic} topic */
export function trendChart(timeline, topic) {
  const { trend } = topic;
  const peak = peakOf(topic);
  /** @param {number} i */
  const reading = (i) => `${percent(trend[i])} in ${periodName(timeline, i)}`;
  const usual = trend[peak] ? `Peak: ${reading(peak)}` : "In no dated document";
  const [pointed, chart] = [h("p.reading"), columns(timeline, [topic], trend[peak])];
  /** @param {PointerEvent} event */
  function point({ clientX }) {
    const { left, width } = chart.getBoundingClientRect();
    const i = Math.min(Math.max(Math.floor((trend.length * (clientX - left)) / width), 0), trend.length - 1);
    fill(pointed, timeline.documents[i] ? reading(i) : `No document in ${periodName(timeline, i)}`);
  }
  for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) chart.addEventListener(type, point);
  chart.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && fill(pointed));
  return h("div.trend", note(usual), chart, pointed, timeAxis(timeline, 5));
}

/** @param {Timeline} timeline */
export function timeView(timeline) {
  /** @param {Topic} topic */
  const centre = ({ trend }) => sum(trend.map((share, i) => share * i)) / (sum(trend) || 1);
  /** @type {Record<string, (a: Topic, b: Topic) => number>} */
  const orders = {
    "Earliest first": (a, b) => centre(a) - centre(b),
    "Latest first": (a, b) => centre(b) - centre(a),
    "Largest first": (a, b) => b.share - a.share,
  };
  const tiles = h("div");
  const order = menu("Order of the charts", Object.keys(orders), draw);
  function draw() {
    const sorted = [...outline.topics].sort(orders[order.value]);
    fill(
      tiles,
      paged(h("ul.tiles"), sorted, 48, (topic) => h("li", topicLink(topic), trendChart(timeline, topic))),
    );
  }
  draw();
  const heading = h("div.heading", h("div", h("h2", "Topic by topic"), note("Each chart has its own scale.")), order);
  return h(
    "div.stack",
    panel("Topics over time", stackCaption(timeline), stackedChart(timeline)),
    h("section.panel", heading, tiles),
  );
}

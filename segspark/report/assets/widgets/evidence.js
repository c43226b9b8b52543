// A topic's share in a group, with what it rests on.

import { outline } from "../data/data.js";
import { count, percent, plural } from "./format.js";

/** Those that are most surely above average, then the rest by share, and groups of one document last. @param {Topic} topic */
export function byEvidence(topic) {
  /** @param {InGroup} figures */
  const lead = ({ group, evidence }) => (outline.groups?.documents[group] === 1 ? -1 : Math.max(evidence, 0));
  return topic.byGroup.toSorted((a, b) => lead(b) - lead(a) || b.share - a.share);
}

/** @param {InGroup} figures */
export const standsOut = ({ evidence }) => evidence > (outline.groups?.beyondChance ?? Infinity);

/** @param {InGroup} figures */
export const starredShare = (figures) => `${percent(figures.share)}${standsOut(figures) ? "*" : ""}`;

/** The interval, and how many of the group's documents are about the topic. @param {InGroup} figures */
export function grounds({ group, share, low, high, members }) {
  const interval = high ? `${percent(low)} to ${percent(high)} · ` : share ? "no interval · " : "";
  return `${interval}${count(members)} of ${plural(outline.groups?.documents[group] ?? 0, "doc")}`;
}

/** @param {Topic} topic */
export function chanceText(topic) {
  const verdict = topic.byGroup.some(standsOut)
    ? "*\u00a0More than chance would explain."
    : "No group stands out by more than chance.";
  return `Ranges are 95% intervals, and counts are of documents about the topic. ${verdict}`;
}

// The address holds the state, so that a view can be linked to, and Back returns to it as it was.

import { count } from "../widgets/format.js";
import { counts, formerTopics, groupName, LISTS, library, outline, topicsById } from "./data.js";
import { followPosition, keepPosition, returnTo } from "./position.js";
import { apply, state } from "./store.js";

// A notebook's frame has no address.
const ADDRESSED = location.protocol !== "about:";
const CLOSED = { doc: undefined, at: undefined, lit: undefined };

function hash() {
  /** @param {number} [place] */
  const nameOfGroup = (place) => (place === undefined ? undefined : groupName(place));
  const values = {
    view: state.view,
    topic: state.topic?.topic,
    and: state.second?.topic,
    group: nameOfGroup(state.group),
    compare: nameOfGroup(state.compare),
    against: nameOfGroup(state.against),
    groups: state.groupOrder || undefined,
    tree: state.tree || undefined,
    find: state.find || undefined,
    search: state.query || undefined,
    order: state.order || undefined,
    document: state.doc?.id,
    at: state.at,
    lit: state.lit === null ? "none" : state.lit?.topic,
  };
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(given.map(([key, value]) => [key, `${value}`]))}`;
}

/** A step that Back undoes. @param {Partial<State>} changes */
export function go(changes) {
  if (ADDRESSED) keepPosition();
  returnTo(undefined);
  const opensReader = Boolean(changes.doc && !state.doc);
  apply({ trouble: undefined, ...CLOSED, ...changes });
  if (!ADDRESSED || hash() === location.hash) return;
  history.pushState({ opensReader }, "", hash());
  keepPosition();
}

/** A change within a step, such as typing or reading on. @param {Partial<State>} changes */
export function amend(changes) {
  apply(changes);
  if (ADDRESSED) history.replaceState(history.state, "", hash());
}

/** To begin or end a search is a step, and to type on is not. @param {"find" | "tree" | "query"} key @param {string} text */
export function searchFor(key, text) {
  returnTo(undefined);
  (state.doc || Boolean(text) === Boolean(state[key]) ? amend : go)({ [key]: text });
}

export function closeReader() {
  if (!ADDRESSED || !history.state?.opensReader) return amend(CLOSED);
  apply(CLOSED);
  history.back();
}

/** @param {string} id */
function whyNoTopic(id) {
  const former = formerTopics.get(Number(id));
  if (!former) return `This report has no topic ${id}.`;
  return `Topic ${id} (${former.label}) was ${former.fate}${former.into?.length ? ` into ${former.into.join(", ")}` : ""}.`;
}

/** @param {string} id */
function whyNoDocument(id) {
  if (state.listed < LISTS) return `Looking for the document “${id}”…`;
  if (state.lost) return `The document “${id}” may be among them.`;
  if (!(library.docs.length < counts.documents)) return `This report has no document “${id}”.`;
  const held = `${count(library.docs.length)} of the ${count(counts.documents)} documents`;
  return `The document “${id}” is not in this file, which holds ${held}. The full report has them all.`;
}

/** Sets the state from the address, and says what it names that is not here. @param {string[]} views */
export function readAddress(views) {
  const asked = new URLSearchParams(location.hash.slice(1));
  /** @type {string[]} */
  const missing = [];
  /** @template T @param {string} key @param {(value: string) => T | undefined} find @param {(value: string) => string} why */
  function named(key, find, why) {
    const value = asked.get(key);
    const found = value ? find(value) : undefined;
    if (value && found === undefined) missing.push(why(value));
    return found;
  }
  /** @param {string} key */
  const topicIn = (key) => named(key, (id) => topicsById.get(Number(id)), whyNoTopic);
  const [topic, second] = new Set([topicIn("topic"), topicIn("and")].filter(Boolean));
  const groups = new Map(outline.groups?.names.map((_, place) => [groupName(place), place]));
  /** @param {string} key */
  const groupIn = (key) => named(key, groups.get.bind(groups), (name) => `This report has no group “${name}”.`);
  const doc = named("document", (id) => library.byId.get(id), whyNoDocument);
  const at = Number.parseInt(asked.get("at") ?? "", 10);
  const changes = {
    view: views.find((view) => view === asked.get("view")) ?? views[0],
    topic,
    second,
    group: groupIn("group"),
    compare: groupIn("compare"),
    against: groupIn("against"),
    groupOrder: asked.get("groups") ?? "",
    tree: asked.get("tree") ?? "",
    find: asked.get("find") ?? "",
    query: asked.get("search") ?? "",
    order: asked.get("order") ?? "",
    doc,
    at: doc && at >= 0 ? Math.min(at, doc.length - 1) : undefined,
    lit: asked.get("lit") === "none" ? null : topicIn("lit"),
  };
  apply({ ...changes, trouble: missing.join(" ") || undefined });
}

/** @param {string[]} views */
export function followAddress(views) {
  function arrive() {
    const position = history.state?.position;
    readAddress(views);
    returnTo(position);
  }
  if (!ADDRESSED) return readAddress(views);
  addEventListener("popstate", arrive);
  followPosition();
  arrive();
}

// The address holds the state, so that a view can be linked to, and Back returns to it as it was.

import { all, refocus } from "../widgets/dom.js";
import { count } from "../widgets/format.js";
import { counts, formerTopics, groupName, LISTS, library, outline, topicsById } from "./data.js";
import { apply, state } from "./store.js";

// A notebook's frame has no address.
const ADDRESSED = location.protocol !== "about:";
const CLOSED = { doc: undefined, at: undefined, lit: undefined };

/** For each entry of the history, what puts its scrolling and its focus back. @type {Map<number, () => void>} */
const returns = new Map();
let visit = Math.random();

function hash() {
  const values = {
    view: state.view,
    topic: state.topic?.topic,
    and: state.second?.topic,
    group: state.group === undefined ? undefined : groupName(state.group),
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

function rememberPlace() {
  const [top, focused] = [scrollY, document.activeElement];
  const lists = all(".scrolls").map((list) => ({ list, offset: list.scrollTop }));
  returns.set(visit, () => {
    for (const { list, offset } of lists) list.scrollTop = offset;
    scrollTo(0, top);
    refocus(focused);
  });
}

/** A step that Back undoes. @param {Partial<State>} changes */
export function go(changes) {
  rememberPlace();
  const opensReader = Boolean(changes.doc && !state.doc);
  apply({ trouble: undefined, ...CLOSED, ...changes });
  if (!ADDRESSED || hash() === location.hash) return;
  visit = Math.random();
  history.pushState({ visit, opensReader }, "", hash());
}

/** A change within a step, such as typing or reading on. @param {Partial<State>} changes */
export function amend(changes) {
  apply(changes);
  if (ADDRESSED) history.replaceState(history.state, "", hash());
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
  const doc = named("document", (id) => library.byId.get(id), whyNoDocument);
  const at = Number.parseInt(asked.get("at") ?? "", 10);
  const changes = {
    view: views.find((view) => view === asked.get("view")) ?? views[0],
    topic,
    second,
    group: named("group", groups.get.bind(groups), (name) => `This report has no group “${name}”.`),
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
  if (ADDRESSED) {
    history.scrollRestoration = "manual";
    history.replaceState({ ...history.state, visit }, "");
  }
  addEventListener("popstate", () => {
    rememberPlace();
    visit = history.state?.visit ?? Math.random();
    history.replaceState({ ...history.state, visit }, "");
    readAddress(views);
    returns.get(visit)?.();
  });
  readAddress(views);
}

// The search of all documents: their titles at once, and then their text, a pack at a time.

import { contentOf, LISTS, library } from "./data.js";
import { inOrder, matchesIn, matchesOf, spotsOf, termsOf } from "./matching.js";
import { apply, state, watch } from "./store.js";

const PACKS_AT_ONCE = 4;
const MILLISECONDS_BETWEEN_NEWS = 400;

/** Each term must be in the title, the id or the text. @param {Doc} doc @param {Term[]} terms @param {Content} [content] */
function hitIn(doc, terms, content) {
  const byTerm = [];
  let [inName, onlyInId] = [0, false];
  for (const term of terms) {
    const [inTitle, inId] = [doc.title ?? "", doc.id].map((name) => matchesOf(name, term).length > 0);
    const found = content ? matchesIn(content, term) : [];
    if (!inTitle && !inId && !found.length) return undefined;
    inName += Number(inTitle || inId);
    onlyInId ||= inId && !inTitle;
    byTerm.push(found);
  }
  const matches = inOrder(byTerm);
  return { inName, onlyInId, matches: matches.length, spots: spotsOf(matches, doc.length) };
}

/** Whether more documents may yet join the list. */
export function isGathering() {
  const { search, listed } = state;
  return listed < LISTS || Boolean(search && !search.stopped && search.done < search.total);
}

export const stopSearch = () => apply({ search: state.search && { ...state.search, stopped: true } });

/** It stops when another search takes its place. @param {Term[]} terms */
async function searchAll(terms) {
  /** @type {Doc[][]} */
  const packs = [];
  for (const doc of library.docs) {
    if (doc.slot === 0) packs.push([]);
    packs.at(-1)?.push(doc);
  }
  /** @type {Search} */
  const search = { terms, hits: new Map(), done: 0, total: packs.length, failed: 0 };
  /** @param {Doc} doc @param {Content} [content] */
  function examine(doc, content) {
    const hit = hitIn(doc, terms, content);
    if (hit) search.hits.set(doc, hit);
  }
  let told = 0;
  function tell() {
    apply({ search: { ...search } });
    told = performance.now();
  }
  const queue = packs.values();
  async function work() {
    for (const docs of queue) {
      const contents = await Promise.all(docs.map(contentOf)).catch(() => undefined);
      if (state.search?.terms !== terms || state.search.stopped) return;
      if (contents) for (const doc of docs) examine(doc, contents[doc.slot]);
      else search.failed++;
      if (++search.done === search.total || performance.now() - told > MILLISECONDS_BETWEEN_NEWS) tell();
    }
  }
  for (const doc of library.docs) examine(doc);
  tell();
  await Promise.all(Array.from({ length: PACKS_AT_ONCE }, work));
}

export function followQuery() {
  watch(["query", "listed"], () => {
    const terms = termsOf(state.query);
    if (!terms.length) apply({ search: undefined });
    else if (state.listed === LISTS) searchAll(terms);
    else apply({ search: { terms, hits: new Map(), done: 0, total: 1, failed: 0 } });
  });
}

// What the list of documents does not cover: those that are still loading or being searched, and those left out.

import { counts, LISTS, library, outline } from "../data/data.js";
import { isGathering, stopSearch } from "../data/search.js";
import { state, watch } from "../data/store.js";
import { button } from "./controls.js";
import { fill, h, note } from "./dom.js";
import { count, percent, plural } from "./format.js";

export const fullReportHint = () => [
  h("code", "segspark report OUT --full -o FOLDER"),
  " writes a report with all of it.",
];

/** How far the loading or the search has come. Its button stays while the rest is drawn again, so that it can be pressed. */
export function progressNote() {
  const [status, stop] = [h("span"), button("Stop and show these", stopSearch)];
  const element = h("p.note.progress", status, stop);
  watch(["search", "listed"], () => {
    const { search, listed } = state;
    const loading = listed < LISTS || !search;
    const text = loading ? "Loading the list of documents" : "Searching the text";
    const part = (loading ? listed / LISTS : search.done / search.total) || 0;
    const found = loading || !search.hits.size ? "" : `, ${plural(search.hits.size, "document")} so far`;
    [element.hidden, stop.hidden] = [!isGathering(), !found];
    const meter = h("progress", { value: part, "aria-label": text });
    fill(status, isGathering() && [meter, ` ${text}: ${Math.floor(100 * part)}%${found}`]);
  });
  return element;
}

/** What a search takes, and what it did not read. @param {Search} search */
export function searchNote({ failed, stopped, done, total }) {
  return note(
    stopped && done < total && h("b", `The search was stopped at ${Math.floor((100 * done) / total)}% of the text. `),
    failed > 0 && h("b", `${percent(failed / total)} of the text could not be loaded, and was not searched. `),
    'A document needs all your words, whole. Try also "a phrase", or an opening such as immigra*.',
  );
}

/** The single file has room for only so much. */
export function coverageNote() {
  if (outline.limit) return null;
  const { docs } = library;
  const [cut, picked] = [docs.filter((doc) => doc.held < doc.length).length, docs.filter((doc) => doc.picked).length];
  const sampled = docs.length < counts.documents;
  if (!sampled && !cut) return null;
  const how = [
    picked && `${count(picked)} picked for their topics`,
    docs.length > picked && `${count(docs.length - picked)} at random`,
  ];
  return h(
    "p.note.sample",
    sampled && [
      h("b", `This file holds ${count(docs.length)} of the ${count(counts.documents)} documents`),
      docs.length > 0 && `: ${how.filter(Boolean).join(" and ")}`,
      ". ",
    ],
    cut > 0 && `${plural(cut, "document is", "documents are")} cut short. `,
    state.search && h("b", "The text that was left out was not searched. "),
    fullReportHint(),
  );
}

// What the list of documents does not cover: those that are still loading or being searched, and those left out.

import { counts, LISTS, library, outline } from "../data/data.js";
import { state } from "../data/store.js";
import { h, note } from "./dom.js";
import { count, percent, plural } from "./format.js";

export const fullReportHint = () => [
  h("code", "segspark report OUT --full -o FOLDER"),
  " writes a report with all of it.",
];

/** @param {string} text @param {number} part */
const progressNote = (text, part) =>
  h("p.note.progress", h("progress", { value: part, "aria-label": text }), `${text}: ${Math.floor(100 * part)}%`);

export function searchNote() {
  const { search, listed } = state;
  if (listed < LISTS) return progressNote("Loading the list of documents", listed / LISTS);
  if (search && search.done < search.total) return progressNote("Searching the text", search.done / search.total);
  if (!search?.failed) return null;
  return note(
    h("b", `${percent(search.failed / search.total)} of the text could not be loaded, and was not searched.`),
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
  const figures =
    state.topic && !state.second ? `The topic has ${plural(state.topic.documents, "document")} in all. ` : "";
  return h(
    "p.note.sample",
    sampled && [
      h("b", `This file holds ${count(docs.length)} of the ${count(counts.documents)} documents`),
      docs.length > 0 && `: ${how.filter(Boolean).join(" and ")}`,
      ". ",
    ],
    cut > 0 && `${plural(cut, "document is", "documents are")} cut short. `,
    state.search ? h("b", "The text that was left out was not searched. ") : sampled && figures,
    fullReportHint(),
  );
}

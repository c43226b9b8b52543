// The corrections that the user has marked, and the command that makes them.

import { outline } from "./data.js";
import { apply, state } from "./store.js";

const STORAGE_KEY = `segspark ${outline.run.model?.checksum} ${outline.run.created}`;

/** @param {Map<number, Correction>} corrections */
export function keepCorrections(corrections) {
  apply({ corrections });
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify([...corrections]));
  } catch {
    // A sandboxed frame has no storage, so there the marks last until a reload.
  }
}

export function restoreCorrections() {
  try {
    apply({ corrections: new Map(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]")) });
  } catch {
    // As above.
  }
}

/** Sets one mark, or takes it away. No other mark changes. @param {number} id @param {Correction} mark */
export function correct(id, mark) {
  const kept = Object.entries({ ...state.corrections.get(id), ...mark }).filter(([, value]) => value !== undefined);
  const corrections = new Map(state.corrections).set(id, Object.fromEntries(kept));
  if (!kept.length) corrections.delete(id);
  keepCorrections(corrections);
}

/** A topic's marks, each with its key and in words. @param {number} id */
export function marksOf(id) {
  const { name, mergeInto, parts, drop } = state.corrections.get(id) ?? {};
  return [
    { key: "mergeInto", text: mergeInto !== undefined && `merge into ${mergeInto}` },
    { key: "parts", text: parts && `split into ${parts}` },
    { key: "drop", text: drop && "drop" },
    { key: "name", text: name && `name “${name}”` },
  ].filter(({ text }) => text);
}

/** Where a chain of merges ends, or undefined if it runs in a circle. @param {number} id */
function mergedInto(id) {
  const seen = new Set();
  for (let at = id; !seen.has(at); ) {
    seen.add(at);
    const next = state.corrections.get(at)?.mergeInto;
    if (next === undefined) return at;
    at = next;
  }
  return undefined;
}

/** The marks that one edit cannot follow together, in words. */
export function conflicts() {
  return [...state.corrections].flatMap(([id, { mergeInto }]) => {
    const marks = marksOf(id).map(({ text }) => text);
    if (marks.length > 1) return `Topic ${id} can take only one of these: ${marks.join(", ")}.`;
    if (mergeInto === undefined) return [];
    if (mergedInto(id) === undefined) return `The merges from topic ${id} run in a circle.`;
    const { drop, parts } = state.corrections.get(mergeInto) ?? {};
    return drop || parts ? `Topic ${id} cannot merge into ${mergeInto}, which is ${drop ? "dropped" : "split"}.` : [];
  });
}

/** For a POSIX shell, which takes everything between single quotes as it is. @param {string} word */
const quoted = (word) => (/^[\w/][\w/.,:=+-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @param {string} out @param {string} edited */
export function editCommand(out, edited) {
  const marks = [...state.corrections].sort(([a], [b]) => a - b);
  /** @param {(correction: Correction) => unknown} test */
  const ids = (test) => marks.filter(([, correction]) => test(correction)).map(([id]) => id);
  const merged = ids(({ mergeInto }) => mergeInto !== undefined);
  const targets = new Set(merged.map(mergedInto));
  const dropped = ids(({ drop }) => drop);
  const flags = [
    ...[...targets].map((target) => [
      "--merge",
      [target, ...merged.filter((id) => mergedInto(id) === target)].join(","),
    ]),
    ...(dropped.length ? [["--drop", dropped.join(",")]] : []),
    ...marks.flatMap(([id, { parts }]) => (parts ? [["--split", `${id}:${parts}`]] : [])),
    ...marks.flatMap(([id, { name }]) => (name ? [["--rename", `${id}=${name}`]] : [])),
  ];
  /** So that it is not read as a flag. @param {string} path */
  const folder = (path) => quoted(path.replace(/^-/, "./-"));
  const options = flags.map(([flag, value]) => `${flag} ${quoted(value)}`);
  return ["segspark edit", folder(out), "-o", folder(edited), ...options].join(" ");
}

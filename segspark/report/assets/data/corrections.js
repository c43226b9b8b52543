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

/**
 * A topic has one correction, and only one that is at most renamed can take others in. The latest mark wins.
 * @param {number} id @param {Correction} [correction]
 */
export function correct(id, correction) {
  const corrections = new Map(state.corrections);
  corrections.delete(id);
  let into = correction?.mergeInto;
  if (into !== undefined) {
    const onward = corrections.get(into)?.mergeInto;
    if (onward !== undefined && onward !== id) into = onward;
    else if (!corrections.get(into)?.name) corrections.delete(into);
  }
  for (const [other, { mergeInto }] of corrections) {
    if (mergeInto !== id || !correction || correction.name) continue;
    if (into === undefined) corrections.delete(other);
    else corrections.set(other, { mergeInto: into });
  }
  if (correction) corrections.set(id, into === undefined ? correction : { mergeInto: into });
  keepCorrections(corrections);
}

/** @param {number} id */
export function correctionText(id) {
  const { name, mergeInto, parts, drop } = state.corrections.get(id) ?? {};
  if (mergeInto !== undefined) return `merge into ${mergeInto}`;
  if (parts) return `split into ${parts}`;
  return drop ? "drop" : name && `name “${name}”`;
}

/** For a POSIX shell, which takes everything between single quotes as it is. @param {string} word */
const quoted = (word) => (/^[\w/][\w/.,:=+-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @param {string} out @param {string} edited */
export function editCommand(out, edited) {
  const marks = [...state.corrections].sort(([a], [b]) => a - b);
  /** @param {(correction: Correction) => unknown} test */
  const ids = (test) => marks.filter(([, correction]) => test(correction)).map(([id]) => id);
  const targets = new Set(marks.flatMap(([, { mergeInto }]) => mergeInto ?? []));
  const dropped = ids(({ drop }) => drop);
  const flags = [
    ...[...targets].map((target) => ["--merge", [target, ...ids(({ mergeInto }) => mergeInto === target)].join(",")]),
    ...(dropped.length ? [["--drop", dropped.join(",")]] : []),
    ...marks.flatMap(([id, { parts }]) => (parts ? [["--split", `${id}:${parts}`]] : [])),
    ...marks.flatMap(([id, { name }]) => (name ? [["--rename", `${id}=${name}`]] : [])),
  ];
  /** So that it is not read as a flag. @param {string} path */
  const folder = (path) => quoted(path.replace(/^-/, "./-"));
  const options = flags.map(([flag, value]) => `${flag} ${quoted(value)}`);
  return ["segspark edit", folder(out), "-o", folder(edited), ...options].join(" ");
}

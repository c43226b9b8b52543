// Buttons, fields, menus and long lists.

import { all, build, h } from "./dom.js";
import { count } from "./format.js";

/** @param {string} text @param {() => void} onclick */
export const button = (text, onclick) => h("button.plain", { onclick, "data-key": text }, text);

/** A button within a sentence. @param {Child} text @param {() => void} onclick */
export const action = (text, onclick) => h("button.action", { onclick }, text);

/** @param {Attributes} attributes @param {(value: string) => void} typed */
export function field(attributes, typed) {
  const input = build(document.createElement("input"), { spellcheck: false, ...attributes });
  input.addEventListener("input", () => typed(input.value));
  return input;
}

/** @param {string} label @param {(value: string) => void} typed */
export const searchBox = (label, typed) => field({ type: "search", placeholder: label, "aria-label": label }, typed);

/**
 * @param {string} label @param {(string | [value: string | number, name: string])[]} options
 * @param {(value: string) => void} chosen @param {string | number} [value]
 */
export function menu(label, options, chosen, value) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const select = build(
    document.createElement("select"),
    { "aria-label": label, "data-key": label },
    pairs.map(([key, name]) => h("option", { value: key, selected: key === value ? "" : null }, name)),
  );
  select.addEventListener("change", () => chosen(select.value));
  return select;
}

/**
 * A long list, a page at a time.
 * @template T @param {HTMLElement} list @param {T[]} items @param {number} size @param {(item: T) => HTMLElement} draw
 */
export function paged(list, items, size, draw) {
  const more = h("button.more", { "data-key": `more ${list.className}`, onclick: showMore });
  function extend() {
    const added = items.slice(list.children.length, list.children.length + size).map(draw);
    list.append(...added);
    const left = items.length - list.children.length;
    more.hidden = !left;
    more.textContent = `Show more (${count(left)} left)`;
    return added;
  }
  function showMore() {
    const [first] = extend();
    (all("button", first)[0] ?? first).focus({ preventScroll: true });
  }
  extend();
  return [list, more];
}

/** A list of buttons is one stop for the Tab key; the arrow keys move within it. @param {HTMLElement} list */
export function arrowKeys(list) {
  function setStop() {
    const buttons = all("button", list);
    const stop =
      buttons.find((candidate) => candidate === document.activeElement) ??
      buttons.find((candidate) => candidate.matches('[aria-pressed="true"]')) ??
      buttons[0];
    for (const candidate of buttons) candidate.tabIndex = candidate === stop ? 0 : -1;
  }
  new MutationObserver(setStop).observe(list, { childList: true, subtree: true, attributeFilter: ["aria-pressed"] });
  setStop();
  list.addEventListener("focusin", setStop);
  list.addEventListener("keydown", (event) => {
    const buttons = all("button", list);
    const at = buttons.indexOf(/** @type {HTMLElement} */ (event.target));
    const next = buttons[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: buttons.length - 1 }[event.key] ?? -1];
    if (next) event.preventDefault();
    next?.focus();
  });
  return list;
}

/** Brings a row to the middle of its list, unless it is in view. @param {HTMLElement} list @param {Element} [row] */
export function revealRow(list, row) {
  if (!row) return;
  const [frame, box] = [list.getBoundingClientRect(), row.getBoundingClientRect()];
  if (box.top < frame.top || box.bottom > frame.bottom) list.scrollTop += box.top - frame.top - frame.height / 2;
}

/** Calls `work` once the calls have stopped for a while. @param {number} milliseconds @param {() => void} work */
export function settled(milliseconds, work) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}

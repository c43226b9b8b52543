// Each entry of the history keeps how far the page was scrolled and unfolded, so that Back and a reload return there.

import { settled } from "../widgets/controls.js";
import { all } from "../widgets/dom.js";
import { isGathering } from "./search.js";
import { state, watch } from "./store.js";

/** The position to return to, once its list is on the page. @type {Position | undefined} */
let awaited;

/** The length of the list that a "Show more" button belongs to. @param {HTMLElement} more */
const shownBefore = (more) => more.previousElementSibling?.children.length ?? 0;

export function keepPosition() {
  if (awaited) return;
  /** @type {Position} */
  const position = {
    top: scrollY,
    offsets: all(".scrolls").map((list) => list.scrollTop),
    lengths: all(".more").map(shownBefore),
    focus: document.activeElement?.getAttribute("data-key") ?? undefined,
  };
  history.replaceState({ ...history.state, position }, "");
}

/** Without a position, it gives up the one that is awaited. @param {Position} [position] */
export function returnTo(position) {
  awaited = position;
  if (!position || (state.view === "topics" && isGathering())) return;
  awaited = undefined;
  for (const [i, more] of all(".more").entries()) {
    while (!more.hidden && shownBefore(more) < position.lengths[i]) more.click();
  }
  for (const [i, list] of all(".scrolls").entries()) list.scrollTop = position.offsets[i];
  scrollTo(0, position.top);
  if (position.focus) all(`[data-key="${CSS.escape(position.focus)}"]`)[0]?.focus({ preventScroll: true });
}

export function followPosition() {
  history.scrollRestoration = "manual";
  addEventListener("scroll", settled(100, keepPosition), true);
  // After the views have been drawn.
  watch(["search", "listed"], () => queueMicrotask(() => returnTo(awaited)));
}

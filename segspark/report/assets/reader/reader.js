// The dialog in which a document is read.

import { closeReader } from "../data/address.js";
import { contentOf, nameOf } from "../data/data.js";
import { state, watch } from "../data/store.js";
import { button } from "../widgets/controls.js";
import { all, build, fill, h, note } from "../widgets/dom.js";
import { Reading } from "./reading.js";

const LINE = 48;

/** The keys scroll the text, whichever button has the focus. @param {HTMLElement} body @param {KeyboardEvent} event */
function scrollByKey(body, event) {
  const [page, whole] = [body.clientHeight - LINE, body.scrollHeight];
  const by = { ArrowDown: LINE, ArrowUp: -LINE, PageDown: page, PageUp: -page, End: whole, Home: -whole }[event.key];
  if (!by || event.shiftKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  body.scrollTop += by;
}

/** A click beside the dialog closes it; the end of a selection, or of the double click that opened it, does not. @param {HTMLDialogElement} dialog */
function closeOnBackdrop(dialog) {
  /** @type {EventTarget | null} */
  let pressed = null;
  let firstClickInside = false;
  dialog.addEventListener("pointerdown", ({ target }) => {
    pressed = target;
  });
  /** @param {MouseEvent} event */
  function screen(event) {
    if (event.detail < 2) firstClickInside = dialog.contains(/** @type {Node} */ (event.target));
    else if (!firstClickInside && dialog.open) {
      event.preventDefault();
      event.stopPropagation();
    }
  }
  for (const type of /** @type {const} */ (["mousedown", "click"])) addEventListener(type, screen, true);
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog && pressed === dialog) closeReader();
  });
}

export function reader() {
  const dialog = build(document.createElement("dialog"), { class: "reader", "aria-labelledby": "reader-title" });
  /** @type {Reading | undefined} */
  let reading;
  closeOnBackdrop(dialog);
  dialog.addEventListener("keydown", (event) => reading && scrollByKey(reading.body, event));
  dialog.addEventListener("close", () => state.doc && !dialog.open && closeReader());

  /** @param {Doc} doc */
  async function open(doc) {
    const title = h("h2", { id: "reader-title", dir: "auto" }, nameOf(doc));
    const [details, { query }] = [h("div", note("Loading…")), state];
    fill(dialog, h("header", h("div.heading", title, button("Close", closeReader)), details));
    if (!dialog.open) dialog.showModal();
    const content = await contentOf(doc).catch((error) => void fill(details, note(h("b", error.message))));
    if (!content || !details.isConnected || state.doc !== doc || state.query !== query) return;
    reading = new Reading(doc, content);
    fill(details, reading.header);
    dialog.append(reading.body);
    all(".body", dialog)[0].focus();
    reading.light();
    reading.show();
  }

  watch(["doc", "query"], () => {
    reading = undefined;
    if (state.doc) open(state.doc);
    else dialog.close();
  });
  watch(["lit", "topic", "second"], () => reading?.light());
  watch(["lit", "topic", "second", "at"], () => reading?.show());
  return dialog;
}

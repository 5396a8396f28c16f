import { refresh } from "../core/poll.js";
import { h } from "./dom.js";
import { form } from "./fields.js";
import { button, focusHeading } from "./parts.js";

/** @import { Child } from "./dom.js" */

/**
 * Shows a modal dialog, which is removed when it closes.
 * @param {string} title
 * @param {Child} content
 * @param {string} [style]
 */
export function openDialog(title, content, style) {
  const dialog = h("dialog", { class: style, "aria-label": title }, h("h2", {}, title), content);
  dialog.addEventListener("close", () => {
    dialog.remove();
    keepFocus();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Gives the focus a place on the page if what had it is gone. */
function keepFocus() {
  if (document.activeElement === document.body) focusHeading();
}

/**
 * A dialog that stays open until its action has succeeded or is cancelled.
 * @param {object} question
 * @param {string} question.title
 * @param {Child} question.content
 * @param {string} question.verb The label of the button that acts.
 * @param {(cancelled: AbortSignal) => Promise<unknown>} question.action
 * @param {boolean} [question.danger] It cannot be undone, so Cancel has the focus.
 */
export function ask({ title, content, verb, action, danger }) {
  const closing = new AbortController();
  const buttons = [button("Cancel", () => dialog.close(), { autofocus: danger }), h("button", { class: danger ? "primary danger" : "primary" }, verb)];
  const dialog = openDialog(title, form(content, buttons, async () => {
    await action(closing.signal);
    dialog.close();
    refresh().then(keepFocus);
  }));
  dialog.addEventListener("close", () => closing.abort());
}

import { h } from "./dom.js";

const SHOWN_FOR = 6000;

export const toasts = h("div", { class: "toasts", role: "status" });

/**
 * Says what has been done.
 * @param {string} text
 */
export function toast(text) {
  const note = h("p", {}, text);
  toasts.replaceChildren(note);
  setTimeout(() => note.remove(), SHOWN_FOR);
}

import { Refusal } from "../core/api.js";
import { capitalize } from "../core/format.js";
import { h, patch } from "./dom.js";
import { callout, empty } from "./parts.js";

/** @import { Child } from "./dom.js" */

/** @param {Refusal} refusal */
export function explain({ status, message }) {
  if (status === 403) return empty("You do not have the right to see this", capitalize(message));
  if (status === 404) return empty("Not found", capitalize(message));
  return callout("bad", h("span", { role: "alert" }, capitalize(message)));
}

/**
 * A region that shows what the broker answers, or why it refuses. While the broker is away it keeps what it has.
 * @template T
 * @param {() => Promise<T>} load
 * @param {(data: T) => Child} render
 * @param {(refusal: Refusal) => Child} [refused]
 */
export function live(load, render, refused = explain) {
  const element = h("div", { class: "live" }, h("p", { class: "loading" }, "Loading…"));
  let asked = 0;
  let answered = false;
  /** @type {(() => Child) | undefined} */
  let content;

  /** Draws the last answer again. */
  const redraw = () => content && patch(element, content());

  async function refresh() {
    const turn = ++asked;
    answered = false;
    let next;
    try {
      const data = await load();
      next = () => render(data);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.away || error.status === 401) return;
      next = () => refused(error);
    }
    if (turn !== asked) return;
    answered = true;
    content = next;
    redraw();
  }

  /** For a region that polls must not change: it asks only until it has an answer. */
  const ensure = async () => answered || refresh();

  return { element, refresh, ensure, redraw };
}

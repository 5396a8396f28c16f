// Purging, resubmitting and dead-lettering, which the broker does a piece at a time.
import { call } from "../core/api.js";
import { count, plural } from "../core/format.js";
import { fullName, pathOf } from "../core/route.js";
import { ask } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { field, Mistake, textInput } from "../ui/fields.js";
import { code } from "../ui/parts.js";
import { toast } from "../ui/toast.js";

/** @import { Address, Progress, Selection } from "../core/types.js" */
/** @typedef {"messages" | "dead-letters"} Box */
/** @typedef {{route: string, verb: string, done: string, effect: string, danger?: boolean, asksReason?: boolean}} Work */

/** @type {Work} */
export const PURGE = { route: "purge", verb: "Purge", done: "Purged", effect: "What is purged is gone for good.", danger: true };

/** @type {Work} */
export const RESUBMIT = {
  route: "resubmit", verb: "Resubmit", done: "Resubmitted",
  effect: "Each goes back to where it failed, with its delivery count reset. No other queue or subscription gets a copy.",
};

/** @type {Work} */
export const DEAD_LETTER = {
  route: "dead-letter", verb: "Dead-letter", done: "Dead-lettered", asksReason: true,
  effect: "Each is set aside as a dead letter, so that consumers get on with the rest.",
};

/** @param {Box} box */
export const nounOf = (box) => (box === "messages" ? "message" : "dead letter");

/**
 * @param {Selection} selection
 * @param {string} noun
 */
function scope({ sequences, selector }, noun) {
  if (sequences) return [sequences.length === 1 ? `the ${noun} ${sequences[0]}` : plural(sequences.length, `selected ${noun}`)];
  return selector ? [`every ${noun} that matches `, code(selector)] : [h("strong", {}, "every"), ` ${noun}`];
}

/**
 * Asks first, and shows the progress. Cancel stops the work after the piece that is under way.
 * @param {Work} work
 * @param {Address} address
 * @param {Box} box
 * @param {Selection} selection
 * @param {{total?: number, after?: () => unknown}} [options] The total is how many there are thought to be.
 */
export function startWork(work, address, box, selection, { total, after } = {}) {
  const noun = nounOf(box);
  const reason = textInput({ placeholder: "Why it is set aside" });
  const progress = h("div", { class: "progress", role: "status" });
  let done = 0;

  /** @param {AbortSignal} cancelled */
  async function action(cancelled) {
    let skipped = 0;
    let refused = 0;
    let refusal = "";
    /** @type {string | undefined} */
    let cursor;
    try {
      do {
        patch(progress, h("progress", { "aria-label": "Progress", max: total, value: total ? done : undefined }), `${work.done} ${count(done)} so far`);
        /** @type {Progress} */
        const piece = await call("POST", [...pathOf(address), box, work.route], { ...selection, reason: reason.value || undefined, cursor });
        done += piece.count;
        skipped += piece.skipped;
        refused += piece.refused;
        refusal ||= piece.refusal ?? "";
        cursor = piece.cursor;
      } while (cursor && !cancelled.aborted);
    } finally {
      patch(progress, done > 0 && `${work.done} ${plural(done, noun)}.`);
      await after?.();
    }
    if (refused) throw new Mistake(`${plural(refused, noun)} cannot go back: ${refusal}`);
    const left = skipped ? ` Left ${count(skipped)} that a consumer holds.` : "";
    toast(`${cursor ? "Stopped. " : ""}${work.done} ${plural(done, noun)}.${left}`);
  }

  const sparesDeadLetters = work === PURGE && box === "messages";
  const place = address.kind === "topic" ? " in the topic and the subscriptions of " : " in ";
  const content = [
    h("p", {}, `${work.verb} `, scope(selection, noun), place, h("strong", { class: "name" }, fullName(address)), "?"),
    h("p", { class: "muted" }, work.effect, sparesDeadLetters && " Dead letters and locked messages stay."),
    work.asksReason && field("Reason", reason),
    progress,
  ];
  ask({ title: `${work.verb} ${noun}s`, content, verb: work.verb, danger: work.danger, action });
}

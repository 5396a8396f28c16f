// One message in full.
import { get, Refusal } from "../core/api.js";
import { capitalize, count, size, timestamp } from "../core/format.js";
import { bodyView } from "../ui/body.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { badge, button, callout, facts } from "../ui/parts.js";
import { propertyList } from "../ui/properties.js";
import { HEADERS } from "./compose.js";

/** @import { Message, Messages } from "../core/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Tone } from "../ui/parts.js" */
/** @import { Work } from "./work.js" */

const MAX_BODY = 256 << 10;

/** @type {Record<string, Tone | undefined>} */
const TONES = { ready: "info", locked: "good", scheduled: "warn" };

/** @param {Message} message */
export const stateBadge = ({ state }) => badge(state, TONES[state]);

/** @param {Message} message */
export function deathOf({ properties }) {
  return { reason: `${properties?.DeadLetterReason ?? ""}`, description: `${properties?.DeadLetterErrorDescription ?? ""}` };
}

/**
 * A list has only the start of each body. If the rest cannot be had, that start is shown.
 * @param {string[]} path
 * @param {Message} message
 */
async function complete(path, message) {
  if (!message.truncated) return message;
  try {
    /** @type {Messages} */
    const { items } = await get(path, { from: message.sequence, count: 1, "max-body": MAX_BODY });
    return items.find(({ sequence }) => sequence === message.sequence) ?? message;
  } catch (error) {
    if (error instanceof Refusal) return message;
    throw error;
  }
}

/** @param {Message} message */
function headers(message) {
  return facts([
    ["State", message.state !== "ready" && stateBadge(message)],
    ["Arrived", timestamp(message.enqueued)],
    ["Due", message.due && timestamp(message.due)],
    ["Expires", message.expires && timestamp(message.expires)],
    ["Deliveries", count(message.deliveryCount)],
    ["Priority", message.priority?.toString()],
    ["Size", size(message.size)],
    ["Body type", message.bodyType],
    ...HEADERS.map(([key, label]) => /** @type {[string, Child]} */ ([label, message[key]])),
  ]);
}

/**
 * @param {string[]} path
 * @param {string} noun
 * @param {Message} listed
 * @param {Work[]} works
 * @param {(work: Work) => void} start
 */
export async function showMessage(path, noun, listed, works, start) {
  const message = await complete(path, listed);
  if (document.querySelector("dialog")) return; // a double click
  const { reason, description } = deathOf(message);
  const workButton = (/** @type {Work} */ work) => button(work.verb, () => {
    dialog.close();
    start(work);
  }, { class: work.danger ? "danger" : undefined });

  const dialog = openDialog(`${capitalize(noun)} ${message.sequence}`, [
    h("div", { class: "fields" },
      reason && callout("bad", h("strong", {}, reason), h("div", {}, description)),
      h("div", { class: "pair" }, h("div", {}, h("h3", {}, "Headers"), headers(message)), h("div", {}, h("h3", {}, "Properties"), propertyList(message.properties ?? {}))),
      h("div", {}, h("h3", {}, "Body"), bodyView(message))),
    h("footer", {}, h("div", { class: "actions" }, works.map(workButton), button("Close", () => dialog.close(), { autofocus: true }))),
  ], "large");
}

import { call } from "../core/api.js";
import { pathOf } from "../core/route.js";
import { ask } from "../ui/dialog.js";
import { button } from "../ui/parts.js";
import { toast } from "../ui/toast.js";
import { composer } from "./compose.js";

/** @import { Address } from "../core/types.js" */

/**
 * @param {Address} target
 * @param {string} label
 * @param {() => unknown} [after]
 */
export function sendButton(target, label, after) {
  // Made once, so that the next message starts as the last one was.
  const { body, properties, more, read } = composer();
  async function action() {
    await call("POST", [...pathOf(target), "messages"], read());
    await after?.();
    toast(`Sent a message to ${target.name}.`);
  }
  return button(label, () => ask({ title: `Send to ${target.name}`, content: [body, properties, more], verb: "Send", action }), { class: "primary" });
}

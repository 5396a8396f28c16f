import { call } from "../core/api.js";
import { href, pathOf } from "../core/route.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, textArea, textInput } from "../ui/fields.js";
import { live } from "../ui/live.js";
import { button } from "../ui/parts.js";
import { toast } from "../ui/toast.js";
import { changedSettings, settingFields, settingsOf } from "./settings.js";

/** @import { Kind } from "../core/types.js" */

/**
 * @param {Kind} kind
 * @param {string} [topic]
 */
function create(kind, topic) {
  const name = textInput({ required: true });
  const filter = textArea("", { placeholder: "region = 'eu' AND total > 100" });
  const settings = live(() => settingsOf(kind), (keys) => settingFields(keys));
  settings.refresh();

  async function action() {
    const path = pathOf({ kind, topic, name: name.value.trim() });
    const sql = filter.value.trim();
    const rules = sql ? { $Default: { sql } } : undefined;
    await call("POST", path.slice(0, -1), { name: path.at(-1), settings: changedSettings(settings.element), rules });
    toast(`Created the ${kind} ${path.at(-1)}.`);
    // A new topic is of no use without a subscription.
    location.assign(href(kind === "topic" ? [...path, "subscriptions"] : path));
  }

  const content = [
    field("Name", name),
    kind === "subscription" && field("Filter", filter, "A SQL condition on a message's properties. Without one, the subscription gets every message."),
    h("details", {}, h("summary", {}, "Settings"), settings.element),
  ];
  ask({ title: `New ${kind}`, content, verb: "Create", action });
}

/**
 * @param {Kind} kind
 * @param {string} [topic] A subscription's.
 */
export const createButton = (kind, topic) => button(`New ${kind}`, () => create(kind, topic), { class: topic ? undefined : "primary" });

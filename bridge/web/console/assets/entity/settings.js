// Forms for settings. The broker says which there are, so a new one needs no change here.
import { call, get } from "../core/api.js";
import { capitalize, plural } from "../core/format.js";
import { refresh } from "../core/poll.js";
import { pathOf } from "../core/route.js";
import { h } from "../ui/dom.js";
import { field, form, select, textInput } from "../ui/fields.js";
import { live } from "../ui/live.js";
import { toast } from "../ui/toast.js";

/** @import { Address, Entity, Items, Kind, Setting, Values, View } from "../core/types.js" */

/** @type {Record<string, string | undefined>} */
const EXAMPLES = { duration: "Such as 30s or 1h30m.", size: "Such as 64MiB." };

/** @param {Kind} kind */
export async function settingsOf(kind) {
  /** @type {Items<Setting>} */
  const { items } = await get(["settings"]);
  return items.filter(({ places }) => places.includes(kind));
}

/**
 * @param {Setting} setting
 * @param {Entity} [entity]
 */
function settingField({ key, type, help, choices }, entity) {
  const own = `${entity?.settings[key] ?? ""}`;
  const inherited = own ? undefined : entity?.effective[key];
  const unset = inherited === undefined ? "not set" : `inherited: ${inherited}`;
  const options = type === "switch" ? ["true", "false"] : type === "choice" ? choices : undefined;
  const attributes = { name: key, "data-saved": own };
  const control = options
    ? select([["", unset], ...options], own, attributes)
    : textInput({ ...attributes, value: own, placeholder: unset });
  return field(key, control, [capitalize(help).replace(/\.?$/, ". "), EXAMPLES[type]]);
}

/**
 * @param {Setting[]} settings
 * @param {Entity} [entity]
 */
export const settingFields = (settings, entity) => h("div", { class: "grid settings" }, settings.map((setting) => settingField(setting, entity)));

/**
 * Only what was edited, so that a save does not undo another operator's changes. Null unsets.
 * @param {HTMLElement} fields
 * @returns {Values}
 */
export function changedSettings(fields) {
  const controls = [...fields.querySelectorAll("input"), ...fields.querySelectorAll("select")];
  return Object.fromEntries(controls.filter(({ value, dataset }) => value !== dataset.saved).map(({ name, value }) => [name, value.trim() || null]));
}

/**
 * @param {Address} address
 * @returns {View}
 */
export function settingsTab(address) {
  const path = pathOf(address);
  const fields = live(() => Promise.all([settingsOf(address.kind), get(path)]), ([settings, entity]) => settingFields(settings, entity));
  const source = address.kind === "subscription" ? "the topic or the broker" : "the broker";
  const content = [h("p", { class: "muted" }, `An empty field takes its value from ${source}. A change applies at once.`), fields.element];

  const editor = form(content, [h("button", { type: "reset" }, "Revert"), h("button", { class: "primary" }, "Save")], async () => {
    const settings = changedSettings(fields.element);
    const changes = Object.keys(settings).length;
    if (!changes) return toast("Nothing has changed.");
    await call("PATCH", path, { settings });
    await fields.refresh();
    editor.reset();
    toast(`Saved ${plural(changes, "setting")}.`);
    refresh();
  });
  return { element: h("div", { class: "card" }, editor), refresh: fields.ensure };
}

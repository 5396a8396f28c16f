import { Refusal } from "../core/api.js";
import { capitalize } from "../core/format.js";
import { h } from "./dom.js";
import { callout } from "./parts.js";

/** @import { Attributes, Child } from "./dom.js" */

/** A reason, of the console's own finding, why a form cannot be done with. */
export class Mistake extends Error {}

let fields = 0;

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} [help]
 */
export function field(label, control, help) {
  control.id = `field-${++fields}`;
  if (help) control.setAttribute("aria-describedby", `${control.id}-help`);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, help && h("small", { id: `${control.id}-help` }, help));
}

const verbatim = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/** @param {Attributes} [attributes] */
export const textInput = (attributes) => h("input", { type: "text", ...verbatim, ...attributes });

/**
 * @param {string} text It is saved again, so it gets no escapes.
 * @param {Attributes} [attributes]
 */
export const textArea = (text, attributes) => h("textarea", { rows: 2, ...verbatim, ...attributes }, new Text(text));

/**
 * @param {(string | [value: string, label: string])[]} options
 * @param {string} chosen
 * @param {Attributes} [attributes]
 */
export function select(options, chosen, attributes) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  return h("select", attributes, pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

/**
 * A form that runs its action once at a time, and shows why that failed above its buttons.
 * @param {Child} content
 * @param {Child} buttons
 * @param {() => Promise<unknown>} action
 */
export function form(content, buttons, action) {
  const problem = h("div", { role: "alert" });
  const element = h("form", { onsubmit }, h("div", { class: "fields" }, content), h("footer", {}, problem, h("div", { class: "actions" }, buttons)));

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    problem.replaceChildren();
    try {
      await action();
    } catch (error) {
      if (!(error instanceof Refusal || error instanceof Mistake)) throw error;
      problem.append(callout("bad", capitalize(error.message)));
    } finally {
      element.ariaBusy = null;
    }
  }

  return element;
}

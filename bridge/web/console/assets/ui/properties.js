// A message's properties have types, which rules and selectors mind: the string '10' is not the number 10.
import { parse, stringify } from "../core/json.js";
import { h } from "./dom.js";
import { Mistake, select, textInput } from "./fields.js";
import { button, facts, muted } from "./parts.js";

/** @import { TypedValues, Value, Values } from "../core/types.js" */

const JSON_TYPES = ["string", "number", "boolean"];

/** @param {unknown} value */
const typeOf = (value) => (/^-?\d/.test(stringify(value)) ? "number" : typeof value);

/** @param {Values} properties */
export function propertyList(properties) {
  const pairs = Object.entries(properties);
  return pairs.length ? facts(pairs.map(([name, value]) => [name, h("code", { class: typeOf(value) }, stringify(value))])) : muted("No properties");
}

/**
 * @param {string} name
 * @param {string} type
 * @param {string} text
 * @returns {Value | Values}
 */
function convert(name, type, text) {
  if (!JSON_TYPES.includes(type)) return { [type]: text.trim() };
  if (type === "string") return text;
  if (type === "boolean" && !/^\s*(true|false)\s*$/.test(text)) throw new Mistake(`The property "${name}" must be true or false.`);
  if (type === "number" && !(/^\s*-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?\s*$/i.test(text) && Number.isFinite(Number(text)))) {
    throw new Mistake(`The property "${name}" must be a number, such as 12 or 1.5.`);
  }
  return parse(text);
}

/**
 * @param {TypedValues} initial
 * @param {string[]} namedTypes Those to offer besides JSON's own.
 */
export function propertyEditor(initial = {}, namedTypes = []) {
  /** @type {Set<{name: HTMLInputElement, type: HTMLSelectElement, value: HTMLInputElement}>} */
  const rows = new Set();
  const add = button("Add a property", () => addRow("", "").focus(), { class: "small" });
  const element = h("fieldset", { class: "properties" }, h("legend", {}, "Properties"), add);

  /**
   * @param {string} name
   * @param {Value | Values} given
   */
  function addRow(name, given) {
    const [type, value] = given && typeof given === "object" ? Object.entries(given)[0] : [typeOf(given), given];
    const row = {
      name: textInput({ value: name, placeholder: "Name", "aria-label": "Property name" }),
      type: select([...JSON_TYPES, ...namedTypes], type, { "aria-label": "Property type" }),
      value: textInput({ value: `${value}`, placeholder: "Value", "aria-label": "Property value" }),
    };
    const remove = () => {
      rows.delete(row);
      line.remove();
      add.focus();
    };
    const line = h("div", {}, row.name, row.type, row.value, button("×", remove, { "aria-label": "Remove the property" }));
    rows.add(row);
    add.before(line);
    return row.name;
  }

  /** @returns {Values | undefined} */
  function read() {
    const values = new Map();
    for (const { name: { value: name }, type, value: { value: text } } of rows) {
      if (!name && !text) continue;
      if (!name) throw new Mistake(`The property with the value "${text}" needs a name.`);
      if (values.has(name)) throw new Mistake(`There are two properties named "${name}".`);
      values.set(name, convert(name, type.value, text));
    }
    return values.size ? Object.fromEntries(values) : undefined;
  }

  for (const [name, value] of Object.entries(initial)) addRow(name, value);
  return { element, read };
}

import { call } from "../core/api.js";
import { filterText } from "../core/format.js";
import { href, pathOf } from "../core/route.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, Mistake, select, textArea, textInput } from "../ui/fields.js";
import { pagedList } from "../ui/list.js";
import { button, code, empty, muted } from "../ui/parts.js";
import { propertyEditor } from "../ui/properties.js";
import { table, unseen } from "../ui/table.js";
import { toast } from "../ui/toast.js";

/** @import { Address, Correlation, NamedRule } from "../core/types.js" */

const CORRELATION_KEYS = ["correlation-id", "message-id", "label", "to", "reply-to", "session-id", "reply-to-session-id", "content-type"];
const NAMED_TYPES = ["int", "long", "double", "date", "duration", "uuid"];

/** @param {Correlation} initial */
function correlationEditor(initial = {}) {
  const inputs = CORRELATION_KEYS.map((key) => textInput({ name: key, value: `${initial[key] ?? ""}` }));
  const properties = propertyEditor(initial.properties, NAMED_TYPES);

  /** @returns {Correlation} */
  function read() {
    const values = properties.read();
    const given = inputs.filter(({ value }) => value).map(({ name, value }) => [name, value]);
    if (!given.length && !values) throw new Mistake("A correlation filter needs a value to compare.");
    return { ...Object.fromEntries(given), properties: values };
  }

  return { element: h("div", { class: "fields" }, properties.element, h("div", { class: "grid" }, inputs.map((input) => field(input.name, input)))), read };
}

/**
 * @param {string[]} path That of the rules.
 * @param {NamedRule} [rule] The one to change.
 */
function edit(path, rule) {
  const name = textInput({ required: true, value: rule?.name });
  const sql = textArea(rule?.sql ?? "", { rows: 3, placeholder: "region = 'eu' AND total > 100" });
  const sqlField = field("Condition", sql, "On properties, and on headers such as sys.Label.");
  const correlation = correlationEditor(rule?.correlation);
  const change = textArea(rule?.action ?? "", { placeholder: "SET priority = 'high'" });
  const kind = select([["sql", "SQL: a condition is true"], ["correlation", "Correlation: values are equal"], ["all", "Every message"]],
    rule?.correlation ? "correlation" : rule && !rule.sql ? "all" : "sql", { onchange: showKind });

  function showKind() {
    sqlField.hidden = kind.value !== "sql";
    correlation.element.hidden = kind.value !== "correlation";
  }

  async function action() {
    if (kind.value === "sql" && !sql.value.trim()) throw new Mistake("Write a condition, or choose Every message.");
    const body = {
      name: rule?.name ?? name.value.trim(),
      sql: kind.value === "sql" ? sql.value.trim() : undefined,
      parameters: kind.value === "sql" ? rule?.parameters : undefined,
      correlation: kind.value === "correlation" ? correlation.read() : undefined,
      action: change.value.trim() || undefined,
      "action-parameters": change.value.trim() ? rule?.["action-parameters"] : undefined,
    };
    await (rule ? call("PUT", [...path, rule.name], body) : call("POST", path, body));
    toast(`Saved the rule ${body.name}.`);
  }

  showKind();
  const content = [!rule && field("Name", name), field("Filter", kind), sqlField, correlation.element, field("Action", change, "Optional. It changes this subscription's copy.")];
  ask({ title: rule ? `Edit the rule ${rule.name}` : "New rule", content, verb: "Save", action });
}

/**
 * @param {string[]} path
 * @param {NamedRule} rule
 */
function remove(path, { name }) {
  ask({
    title: "Delete this rule?",
    content: h("p", {}, "Messages that only ", h("strong", { class: "name" }, name), " lets in no longer reach the subscription. With no rule, it gets none."),
    verb: "Delete",
    danger: true,
    async action() {
      await call("DELETE", [...path, name]);
      toast(`Deleted the rule ${name}.`);
    },
  });
}

/** @param {Address} address */
export function rulesTab(address) {
  const path = [...pathOf(address), "rules"];

  /** @param {NamedRule} rule */
  const buttons = (rule) => h("div", { class: "actions" },
    button("Edit", () => edit(path, rule), { class: "small", "aria-label": `Edit the rule ${rule.name}` }),
    button("Delete", () => remove(path, rule), { class: "small danger", "aria-label": `Delete the rule ${rule.name}` }));

  /** @param {NamedRule[]} rules */
  const render = (rules) => table("Rules", [
    { title: "Name", cell: ({ name }) => h("span", { class: "name" }, name) },
    { title: "Filter", cell: (rule) => (rule.sql || rule.correlation ? code(filterText(rule)) : muted(filterText(rule))) },
    { title: "Action", cell: ({ action }) => (action ? code(action) : muted("none")) },
    { title: unseen("Actions"), class: "number", cell: buttons },
  ], rules, ({ name }) => name);

  return pagedList({
    path, render, noun: "rules", searchable: true,
    none: () => empty("No rules", "This subscription gets nothing until a rule lets messages in."),
    actions: [h("a", { href: href(["topics", address.topic ?? "", "test"]) }, "Test rules"), button("New rule", () => edit(path))],
  });
}

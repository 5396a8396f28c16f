import { currentRoute, href } from "../core/route.js";
import { currentNamespace, latest } from "../core/status.js";
import { ask } from "./dialog.js";
import { h, patch } from "./dom.js";
import { field, textInput } from "./fields.js";
import { button } from "./parts.js";

/** @param {string} namespace */
const enter = async (namespace) => location.assign(href([currentRoute().section], { namespace }));

function askForName() {
  const name = textInput({ required: true, value: currentNamespace() });
  ask({ title: "Open a namespace", content: field("Name", name), verb: "Open", action: () => enter(name.value.trim()) });
}

/** Offers the namespaces that the status names. A user who is refused that can type one. */
export function namespacePicker() {
  const list = h("select", { "aria-label": "Namespace", onchange: (event) => enter(event.target.value) });
  const typed = button("", askForName, { class: "small" });
  const labelled = h("label", { class: "namespace" }, h("span", {}, "Namespace"), list);

  function update() {
    const current = currentNamespace();
    const names = latest.status?.namespaces ?? [];
    typed.hidden = latest.refusal?.status !== 403;
    labelled.hidden = names.length < 2 || !typed.hidden;
    patch(typed, `Namespace: ${current}`);
    patch(list, names.map((name) => h("option", {}, name)));
    if (list.value !== current) list.value = current;
  }

  return { elements: [labelled, typed], update };
}

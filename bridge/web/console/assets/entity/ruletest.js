import { call } from "../core/api.js";
import { capitalize, count } from "../core/format.js";
import { pathOf } from "../core/route.js";
import { h, patch } from "../ui/dom.js";
import { form } from "../ui/fields.js";
import { pager } from "../ui/list.js";
import { badge, card, code, empty, entityLink, muted } from "../ui/parts.js";
import { propertyList } from "../ui/properties.js";
import { composer } from "./compose.js";

/** @import { Address, Items, Outgoing, Verdict, View } from "../core/types.js" */

const PAGE_SIZE = 50;

/**
 * @param {string} topic
 * @param {Verdict} verdict
 */
function verdictItem(topic, { subscription, copies, reasons }) {
  const outcome = copies.length ? badge(copies.length > 1 ? `gets ${count(copies.length)} copies` : "gets it", "good") : badge("does not get it");
  return h("li", { "data-key": subscription },
    h("div", { class: "traits" }, entityLink({ kind: "subscription", topic, name: subscription }, "rules", subscription), outcome),
    copies.map(({ rule, properties }) => h("div", { class: "copy" }, rule && muted("Through the rule ", code(rule)), propertyList(properties ?? {}))),
    reasons.map((reason) => h("p", { class: "muted" }, capitalize(reason))));
}

/**
 * @param {Address} topic
 * @returns {View}
 */
export function ruleTestTab(topic) {
  const { properties, more, read } = composer();
  const results = h("div", { "aria-live": "polite" }, empty("Which subscriptions would get a message?", "Give it the properties that your rules look at. Nothing is sent."));
  /** @type {{message: Outgoing, starts: number[]} | undefined} Set while the pager submits, so that the form shows its errors too. */
  let wanted;

  async function test() {
    const { message, starts } = wanted ?? { message: read(), starts: [0] };
    const skip = starts[starts.length - 1];
    /** @type {Items<Verdict>} */
    const { items, more: goesOn } = await call("POST", [...pathOf(topic), "test"], message, { skip, top: PAGE_SIZE });
    /** @param {number[]} pages */
    const turnTo = (pages) => () => {
      wanted = { message, starts: pages };
      editor.requestSubmit();
      wanted = undefined;
    };
    patch(results,
      items.length ? h("ul", { class: "verdicts" }, items.map((verdict) => verdictItem(topic.name, verdict))) : empty("No subscriptions", "The message would go nowhere."),
      pager("Those that get it come first.", skip > 0 && turnTo(starts.slice(0, -1)), goesOn && turnTo([...starts, skip + items.length])));
  }

  const editor = form([properties, more], h("button", { class: "primary" }, "Test"), test);
  return { element: h("div", { class: "pair" }, card("Message", editor), card("Result", results)), refresh: async () => {} };
}

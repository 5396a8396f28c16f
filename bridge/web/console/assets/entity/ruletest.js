import { call } from "../core/api.js";
import { capitalize, count, plural } from "../core/format.js";
import { pathOf } from "../core/route.js";
import { h, patch } from "../ui/dom.js";
import { form } from "../ui/fields.js";
import { finder } from "../ui/list.js";
import { badge, card, code, empty, entityLink, muted } from "../ui/parts.js";
import { propertyList } from "../ui/properties.js";
import { composer } from "./compose.js";

/** @import { Address, Items, Verdict, View } from "../core/types.js" */

const PAGE_SIZE = 25;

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
  const results = h("div", {}, empty("Which subscriptions would get a message?", "Give it the properties that your rules look at. Nothing is sent."));
  const summary = h("span", { role: "status" });
  const { input, place, pages } = finder("Search subscriptions", PAGE_SIZE, draw);
  const toolbar = h("div", { class: "toolbar", hidden: true }, summary, input);
  /** @type {Verdict[]} Those that get the message come first. */
  let verdicts = [];

  function draw() {
    const found = verdicts.filter(({ subscription }) => subscription.toLowerCase().includes(place.search.toLowerCase()));
    const shown = found.slice(place.skip, place.skip + PAGE_SIZE);
    patch(results,
      h("ul", { class: "verdicts" }, shown.map((verdict) => verdictItem(topic.name, verdict))),
      pages(shown.length, found.length > place.skip + PAGE_SIZE));
  }

  async function test() {
    const message = read();
    /** @type {Items<Verdict>} */
    const { items } = await call("POST", [...pathOf(topic), "test"], message);
    verdicts = items.sort((a, b) => Math.sign(b.copies.length) - Math.sign(a.copies.length));
    toolbar.hidden = false;
    patch(summary, `${count(verdicts.filter(({ copies }) => copies.length).length)} of ${plural(verdicts.length, "subscription")} would get it.`);
    draw();
  }

  const editor = form([properties, more], h("button", { class: "primary" }, "Test"), test);
  return { element: h("div", { class: "pair" }, card("Message", editor), card("Result", toolbar, results)), refresh: async () => {} };
}

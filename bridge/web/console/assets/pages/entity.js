// The page of a queue, a topic or a subscription.
import { get } from "../core/api.js";
import { capitalize, compact } from "../core/format.js";
import { historyOf } from "../core/history.js";
import { fullName, href, pathOf } from "../core/route.js";
import { consumersTab } from "../entity/consumers.js";
import { createButton } from "../entity/create.js";
import { deleteButton } from "../entity/delete.js";
import { entityList, traits } from "../entity/list.js";
import { deadLettersTab, messagesTab, scheduledTab } from "../entity/messages.js";
import { rulesTab } from "../entity/rules.js";
import { ruleTestTab } from "../entity/ruletest.js";
import { sendButton } from "../entity/send.js";
import { settingsTab } from "../entity/settings.js";
import { summaryTab } from "../entity/summary.js";
import { PURGE, startWork } from "../entity/work.js";
import { h, patch } from "../ui/dom.js";
import { live } from "../ui/live.js";
import { badge, button, callout, empty, entityLink, heading } from "../ui/parts.js";

/** @import { Address, Entity, Kind, Page, View } from "../core/types.js" */

/**
 * @typedef {object} Tab
 * @property {string} path
 * @property {string} label
 * @property {Kind[]} [kinds] Those that have it, unless all do.
 * @property {(address: Address, described: () => Entity | undefined) => View} open
 * @property {(entity: Entity) => number} [count]
 */

/** @param {Address} topic */
function subscriptionsTab({ name }) {
  const none = () => empty("No subscriptions yet", "Until it has one, what is sent to this topic goes nowhere.");
  return entityList("subscription", none, name, createButton("subscription", name));
}

/** @type {Kind[]} */
const QUEUES = ["queue", "subscription"];

/** @type {Tab[]} */
const TABS = [
  { path: "", label: "Summary", open: summaryTab },
  { path: "subscriptions", label: "Subscriptions", kinds: ["topic"], open: subscriptionsTab, count: (e) => e.subscriptions },
  { path: "test", label: "Test rules", kinds: ["topic"], open: ruleTestTab },
  { path: "messages", label: "Scheduled", kinds: ["topic"], open: scheduledTab, count: (e) => e.scheduled },
  { path: "consumers", label: "Subscribers", kinds: ["topic"], open: consumersTab, count: (e) => e.consumers },
  { path: "messages", label: "Messages", kinds: QUEUES, open: messagesTab, count: (e) => e.ready + e.locked + e.deferred + e.scheduled },
  { path: "dead-letters", label: "Dead letters", kinds: QUEUES, open: deadLettersTab, count: (e) => e.deadLetters },
  { path: "consumers", label: "Consumers", kinds: QUEUES, open: consumersTab, count: (e) => e.consumers },
  { path: "rules", label: "Rules", kinds: ["subscription"], open: rulesTab },
  { path: "settings", label: "Settings", open: settingsTab },
];

/**
 * @param {Address} address
 * @param {View} view
 */
function actions(address, { reload }) {
  const { topic } = address;
  return [
    topic ? sendButton({ kind: "topic", name: topic }, "Send to the topic", reload) : sendButton(address, "Send a message", reload),
    button("Purge", () => startWork(PURGE, address, "messages", {}, { after: reload })),
    deleteButton(address),
  ];
}

/** @param {Entity} entity */
function notices({ notices: all = [] }) {
  return all.length > 0 && callout("warn", h("ul", { "aria-label": "Notices" }, all.map((notice) => h("li", {}, capitalize(notice)))));
}

/**
 * @param {Address} address
 * @param {string} tabPath
 * @returns {Page}
 */
export function entityPage(address, tabPath) {
  const path = pathOf(address);
  const history = historyOf(path);
  // The last description stands in until there is a new one, so that a change of tab does not blank the page.
  let entity = /** @type {Entity | undefined} */ (history.samples.at(-1)?.reading);
  const tabs = TABS.filter(({ kinds }) => kinds?.includes(address.kind) ?? true);
  const tab = tabs.find((each) => each.path === tabPath) ?? tabs[0];
  const view = tab.open(address, () => entity);
  const subtitle = h("span", { class: "traits" });
  const navigation = h("nav", { class: "tabs", "aria-label": capitalize(address.kind) });

  function draw() {
    const { kind, topic } = address;
    patch(subtitle, h("span", {}, capitalize(kind), topic && [" of ", entityLink({ kind: "topic", name: topic })]), entity && traits(entity));
    patch(navigation, tabs.map((each) => {
      const n = entity && each.count?.(entity);
      const link = { href: href(each.path ? [...path, each.path] : path), "aria-current": each === tab && "page" };
      return h("a", link, each.label, n ? badge(compact(n), each.path === "dead-letters" ? "bad" : "plain") : undefined);
    }));
  }

  async function describe() {
    /** @type {Entity} */
    const described = await get(path);
    history.record(described);
    return (entity = described);
  }

  // A user who may only send or listen is refused the description, and can still use the tabs.
  const warnings = live(describe, notices, ({ status, message }) => {
    entity = undefined;
    return callout(status === 403 ? "plain" : "bad", capitalize(message));
  });
  patch(warnings.element, entity && notices(entity));
  draw();

  return {
    title: fullName(address),
    element: h("div", { class: "stack" }, heading(address.name, subtitle, actions(address, view)), navigation, warnings.element, view.element),
    async refresh() {
      await warnings.refresh();
      draw();
      await view.refresh();
    },
  };
}

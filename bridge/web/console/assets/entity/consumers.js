import { call } from "../core/api.js";
import { count, plural, shorten } from "../core/format.js";
import { href, pathOf } from "../core/route.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { pagedList } from "../ui/list.js";
import { amount, badge, button, code, distance, empty, muted } from "../ui/parts.js";
import { table, unseen } from "../ui/table.js";
import { toast } from "../ui/toast.js";

/** @import { Address, Connection, Consumer } from "../core/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Column } from "../ui/table.js" */

const MAX_LOCKS_SHOWN = 5;

/** @param {Connection} connection */
const nameOf = ({ remote }) => remote || "the broker itself";

/** @param {Connection} connection */
export function clientOf(connection) {
  const { user, clientId } = connection;
  return [h("div", { class: "name" }, nameOf(connection)), muted([user, clientId && shorten(clientId, 48)].filter(Boolean).join(" · "))];
}

/** @param {Connection} connection */
export function disconnectButton(connection) {
  const name = nameOf(connection);
  const locks = connection.locks ? ` It holds ${plural(connection.locks, "message")}, which can then go to other consumers.` : "";
  return connection.protocol && button("Disconnect", () => ask({
    title: "Close this connection?",
    content: h("p", {}, "The client at ", h("strong", {}, name), ` loses its connection, and may connect again.${locks}`),
    verb: "Disconnect",
    danger: true,
    async action() {
      await call("DELETE", ["connections", `${connection.id}`]);
      toast(`Disconnected ${name}.`);
    },
  }), { class: "small danger", "aria-label": `Disconnect ${name}` });
}

/**
 * The page of what a consumer reads, from an address such as prices/Subscriptions/audit/$DeadLetterQueue.
 * @param {Consumer} consumer
 */
function sourceOf({ kind, address }) {
  const name = address.replace(/\/\$DeadLetterQueue$/, "");
  const [, topic, subscription] = (kind === "subscription" && name.match(/^(.+?)\/Subscriptions\/(.+)$/)) || [];
  return { path: pathOf({ kind, topic, name: subscription ?? name }), box: name === address ? "messages" : "dead-letters" };
}

/** @param {Consumer} consumer */
function reads(consumer) {
  const { address, temporary, kind } = consumer;
  if (temporary) return h("span", { class: "traits" }, h("span", { class: "name" }, address), badge(kind === "queue" ? "temporary" : "non-durable"));
  return h("a", { class: "name", href: href(sourceOf(consumer).path) }, address);
}

/** @param {Consumer} consumer */
function locksOf(consumer) {
  const { path, box } = sourceOf(consumer);
  const shown = consumer.locks.slice(0, MAX_LOCKS_SHOWN);
  return h("ul", { class: "locks" },
    shown.map(({ sequence, since, until }) => h("li", { "data-key": sequence },
      consumer.temporary ? `Message ${sequence}` : h("a", { href: href([...path, box], { from: `${sequence}` }) }, `Message ${sequence}`),
      muted(since && [" for ", distance(since)], until && [", ", distance(until), " left"]))),
    consumer.held > shown.length && h("li", {}, muted(`and ${count(consumer.held - shown.length)} more`)));
}

/** @param {Consumer} consumer */
const manner = ({ connection, mode, selector, session }) => [
  h("span", { class: "traits" }, connection.protocol && badge(connection.protocol), badge(mode)),
  selector && h("div", {}, code(selector)),
  session !== undefined && h("div", {}, "session ", code(session)),
];

/** @type {Column<Consumer>[]} */
const COLUMNS = [
  { title: "Client", cell: ({ connection }) => clientOf(connection) },
  { title: "Reads", cell: reads },
  { title: "How", cell: manner },
  { title: "Ready", class: "number", cell: ({ ready }) => amount(ready) },
  { title: "Credit", class: "number", cell: ({ credit }) => (credit ? count(credit) : badge("none", "warn")) },
  { title: "Holds", class: "number", cell: ({ held }) => amount(held) },
  { title: "Oldest locks", cell: locksOf },
  { title: unseen("Actions"), class: "number", cell: ({ connection }) => disconnectButton(connection) },
];

/**
 * @param {string[]} path An entity's, or none for all consumers.
 * @param {() => Child} none
 */
export function consumerList(path, none) {
  /** @param {Consumer[]} consumers */
  const render = (consumers) => table("Consumers", COLUMNS, consumers, ({ connection }) => `${connection.id}`);
  return pagedList({ path: [...path, "consumers"], noun: "consumers", render, none });
}

/** @param {Address} address */
export function consumersTab(address) {
  const { kind, name, topic } = address;
  return consumerList(pathOf(address), () => (kind === "topic"
    ? empty("No non-durable subscribers", "Those get messages only while they are connected. A subscription's consumers are on its own page.")
    : empty("No consumers", "Messages wait until a client receives from ", code(topic ? `${topic}/Subscriptions/${name}` : name), ".")));
}

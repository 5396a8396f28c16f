import { call } from "../core/api.js";
import { count, plural } from "../core/format.js";
import { href, pathOf } from "../core/route.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { pagedList } from "../ui/list.js";
import { amount, badge, button, code, distance, empty, muted } from "../ui/parts.js";
import { table, unseen } from "../ui/table.js";
import { toast } from "../ui/toast.js";

/** @import { Address, Connection, Consumer } from "../core/types.js" */

const MAX_LOCKS_SHOWN = 5;

/** @param {Connection} connection */
const nameOf = ({ id, remote }) => remote || `connection ${id}`;

/** @param {Connection} connection */
export const clientOf = (connection) => [h("div", { class: "name" }, nameOf(connection)), connection.clientId && muted(connection.clientId)];

/** @param {Connection} connection */
export function disconnectButton(connection) {
  const name = nameOf(connection);
  const locks = connection.locks ? ` It holds ${plural(connection.locks, "message")}, which can then go to other consumers.` : "";
  return button("Disconnect", () => ask({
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
 * @param {Address} address
 * @param {Consumer} consumer
 */
function locksOf(address, { locks, held }) {
  const shown = locks.slice(0, MAX_LOCKS_SHOWN);
  return h("ul", { class: "locks" },
    shown.map(({ sequence, until }) => h("li", { "data-key": sequence },
      h("a", { href: href([...pathOf(address), "messages"], { from: `${sequence}` }) }, `Message ${sequence}`), " ",
      muted(until ? ["for another ", distance(until)] : "until it settles or closes"))),
    held > shown.length && h("li", {}, muted(`and ${count(held - shown.length)} more`)));
}

/** @param {Consumer} consumer */
function takes({ selector, session }) {
  if (session !== undefined) return ["session ", code(session)];
  return selector ? code(selector) : muted("any message");
}

/** @param {Address} address */
export function consumersTab(address) {
  /** @param {Consumer[]} consumers */
  const render = (consumers) => table("Consumers", [
    { title: "Client", cell: ({ connection }) => clientOf(connection) },
    { title: "Mode", cell: ({ connection, mode }) => h("span", { class: "traits" }, badge(connection.protocol), badge(mode), connection.user) },
    { title: "Takes", cell: takes },
    { title: "Asks for", class: "number", cell: ({ credit }) => (credit ? count(credit) : badge("no more", "warn")) },
    { title: "Holds", class: "number", cell: ({ held }) => amount(held) },
    { title: "Oldest locks", cell: (consumer) => locksOf(address, consumer) },
    { title: unseen("Actions"), class: "number", cell: ({ connection }) => disconnectButton(connection) },
  ], consumers, ({ connection }) => `${connection.id}`);

  const name = address.topic ? `${address.topic}/Subscriptions/${address.name}` : address.name;
  const none = () => empty("No consumers", "Messages wait until a client receives from ", code(name), ".");
  return pagedList({ path: [...pathOf(address), "consumers"], noun: "consumers", render, none });
}

import { clientOf, disconnectButton } from "../entity/consumers.js";
import { h } from "../ui/dom.js";
import { pagedList } from "../ui/list.js";
import { amount, badge, distance, empty, heading } from "../ui/parts.js";
import { table, unseen } from "../ui/table.js";

/** @import { Connection, Page } from "../core/types.js" */

/** @param {Connection[]} connections */
function render(connections) {
  return table("Connections", [
    { title: "Client", cell: clientOf },
    { title: "Protocol", cell: ({ protocol }) => badge(protocol) },
    { title: "User", cell: ({ user }) => user },
    { title: "Open for", class: "number", cell: ({ opened }) => distance(opened) },
    { title: "Producers", class: "number", cell: ({ producers }) => amount(producers) },
    { title: "Consumers", class: "number", cell: ({ consumers }) => amount(consumers) },
    { title: "Locks", class: "number", cell: ({ locks }) => amount(locks) },
    { title: "Transactions", class: "number", cell: ({ transactions }) => amount(transactions) },
    { title: unseen("Actions"), class: "number", cell: disconnectButton },
  ], connections, ({ id }) => `${id}`);
}

/** @returns {Page} */
export function connectionsPage() {
  const none = () => empty("No client is connected", "Clients appear here while they are connected to this namespace.");
  const list = pagedList({ path: ["connections"], noun: "connections", render, none });
  const top = heading("Connections", "The clients of this namespace, and what they hold.");
  return { title: "Connections", element: h("div", { class: "stack" }, top, list.element), refresh: list.refresh };
}

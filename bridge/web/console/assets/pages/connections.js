import { clientOf, consumerList, disconnectButton } from "../entity/consumers.js";
import { pagedList } from "../ui/list.js";
import { amount, badge, distance, empty, titled } from "../ui/parts.js";
import { table, unseen } from "../ui/table.js";

/** @import { Connection } from "../core/types.js" */

/** @param {Connection[]} connections */
function render(connections) {
  return table("Connections", [
    { title: "Client", cell: clientOf },
    { title: "Protocol", cell: ({ protocol }) => protocol && badge(protocol) },
    { title: "Open for", class: "number", cell: ({ opened }) => opened && distance(opened) },
    { title: "Producers", class: "number", cell: ({ producers }) => amount(producers) },
    { title: "Consumers", class: "number", cell: ({ consumers }) => amount(consumers) },
    { title: "Locks", class: "number", cell: ({ locks }) => amount(locks) },
    { title: "Transactions", class: "number", cell: ({ transactions }) => amount(transactions) },
    { title: unseen("Actions"), class: "number", cell: disconnectButton },
  ], connections, ({ id }) => `${id}`);
}

export function connectionsPage() {
  const none = () => empty("No client is connected", "Clients appear here while they are connected to this namespace.");
  return titled("Connections", "The clients of this namespace, and what they hold.", pagedList({ path: ["connections"], noun: "connections", render, none }));
}

export function consumersPage() {
  const none = () => empty("No consumers", "Clients appear here while they receive from a queue, a topic or a subscription.");
  return titled("Consumers", "Who reads what, temporary queues and non-durable subscriptions included.", consumerList([], none));
}

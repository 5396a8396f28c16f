import { count, size, timestamp } from "../core/format.js";
import { historyOf } from "../core/history.js";
import { pathOf } from "../core/route.js";
import { charts, QUEUE_CHARTS, TOPIC_CHARTS } from "../ui/chart.js";
import { h, patch } from "../ui/dom.js";
import { card, distance, facts, tiles } from "../ui/parts.js";

/** @import { Address, Entity, View } from "../core/types.js" */

/** @param {Entity} entity */
function figures(entity) {
  if (entity.kind === "topic") {
    return tiles([
      { label: "Subscriptions", value: count(entity.subscriptions), note: "keep messages until they are read" },
      { label: "Subscribers", value: count(entity.consumers), note: "non-durable, while connected" },
      { label: "Scheduled", value: count(entity.scheduled), note: "not due yet" },
      { label: "Size", value: size(entity.bytes), note: "with the subscriptions" },
    ]);
  }
  return tiles([
    { label: "Ready", value: count(entity.ready), note: entity.oldest ? ["oldest came ", distance(entity.oldest), " ago"] : "for a consumer to take" },
    { label: "Locked", value: count(entity.locked), note: "held by consumers" },
    { label: "Scheduled", value: count(entity.scheduled), note: entity.deferred ? `and ${count(entity.deferred)} deferred` : "not due yet" },
    { label: "Dead letters", value: count(entity.deadLetters), note: "set aside, unprocessed", tone: entity.deadLetters ? "bad" : "plain" },
    { label: "Consumers", value: count(entity.consumers), note: "connected now" },
    { label: "Size", value: size(entity.bytes), note: "of messages" },
  ]);
}

/** @param {Entity} entity */
function details({ kind, counters, created, updated, accessed, settings }) {
  return [
    card("Since the broker began to serve", facts(kind === "topic" ? [["Came in", count(counters.enqueued)], ["Copies made", count(counters.delivered)]] : [
      ["Came in", count(counters.enqueued)],
      ["Delivered", count(counters.delivered)],
      ["Completed", count(counters.completed)],
      ["Redelivered", count(counters.redelivered)],
      ["Dead-lettered", count(counters.deadLettered)],
      ["Expired", count(counters.expired)],
    ])),
    card("Details", facts([
      ["Created", timestamp(created)],
      ["Changed", timestamp(updated)],
      ["Last used", timestamp(accessed)],
      ...Object.entries(settings).map(([key, value]) => /** @type {[string, string]} */ ([key, `${value}`])),
    ])),
  ];
}

/**
 * @param {Address} address
 * @param {() => Entity | undefined} described
 * @returns {View}
 */
export function summaryTab(address, described) {
  const top = h("div");
  const graphs = charts(address.kind === "topic" ? TOPIC_CHARTS : QUEUE_CHARTS, historyOf(pathOf(address)));
  const bottom = h("div", { class: "pair" });
  const element = h("div", { class: "stack" }, top, graphs.element, bottom);

  async function refresh() {
    const entity = described();
    element.hidden = !entity;
    graphs.draw();
    patch(top, entity && figures(entity));
    patch(bottom, entity && details(entity));
  }

  refresh();
  return { element, refresh };
}

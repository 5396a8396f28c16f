import { capitalize, compact, count, shorten, size } from "../core/format.js";
import { GAP, History } from "../core/history.js";
import { href, pathOf } from "../core/route.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, textInput } from "../ui/fields.js";
import { pagedList } from "../ui/list.js";
import { explain } from "../ui/live.js";
import { amount, badge, button, distance, entityLink, muted } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @import { Counters, Entity, Kind } from "../core/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Column } from "../ui/table.js" */
/** @typedef {Entity & {rates?: Counters}} Row */

/**
 * The settings that change most what an entity does.
 * @param {Entity} entity
 */
export function traits({ effective }) {
  const { status = "active", "forward-to": target } = effective;
  return [
    status !== "active" && badge(`${status}`, "warn"),
    Boolean(target) && badge(`forwards to ${shorten(`${target}`, 30)}`, "info"),
    effective["requires-session"] === true && badge("sessions"),
    effective["exclusive-consumer"] === true && badge("exclusive"),
    effective.express === true && badge("express"),
  ];
}

/** @param {number} [perSecond] */
const rate = (perSecond) => (perSecond ? compact(perSecond) : muted(perSecond === 0 ? "0" : "–"));

/** @param {Row} row */
const bytes = (row) => (row.bytes ? size(row.bytes) : muted("–"));

/** @type {Record<string, (row: Row) => Child>} */
const TOPIC_NUMBERS = {
  "Subscriptions": (row) => (row.subscriptions ? entityLink(row, "subscriptions", count(row.subscriptions)) : amount(0)),
  "Non-durable subscribers": (row) => amount(row.consumers),
  "Scheduled": (row) => amount(row.scheduled),
  "In/s": (row) => rate(row.rates?.enqueued),
  "Copies/s": (row) => rate(row.rates?.delivered),
  "Size": bytes,
};

/** @type {Record<string, (row: Row) => Child>} */
const QUEUE_NUMBERS = {
  "Consumers": (row) => amount(row.consumers),
  "Ready": (row) => amount(row.ready),
  "Locked": (row) => amount(row.locked),
  "Scheduled": (row) => amount(row.scheduled),
  "Dead letters": (row) => (row.deadLetters ? h("span", { class: "bad" }, entityLink(row, "dead-letters", count(row.deadLetters))) : amount(0)),
  "In/s": (row) => rate(row.rates?.enqueued),
  "Completed/s": (row) => rate(row.rates?.completed),
  "Oldest": (row) => (row.oldest ? distance(row.oldest) : muted("–")),
  "Size": bytes,
};

/**
 * @param {Kind} kind
 * @returns {Column<Row>[]}
 */
function columns(kind) {
  return [
    { title: "Name", cell: (row) => h("span", { class: "traits" }, entityLink(row, "", row.name), traits(row)) },
    ...Object.entries(kind === "topic" ? TOPIC_NUMBERS : QUEUE_NUMBERS).map(([title, cell]) => ({ title, cell, class: "number" })),
  ];
}

/**
 * For a user who has rights on some names, and may not list them.
 * @param {Kind} kind
 * @param {string} [topic]
 */
function openByName(kind, topic) {
  const name = textInput({ required: true });
  const action = async () => location.assign(href(pathOf({ kind, topic, name: name.value })));
  ask({ title: `Open a ${kind}`, content: field("Name", name), verb: "Open", action });
}

/**
 * @param {Kind} kind
 * @param {() => Child} none
 * @param {string} [topic] That of the subscriptions.
 * @param {Child} [actions]
 */
export function entityList(kind, none, topic, actions) {
  /** @type {Map<string, History>} Those of the rows that are shown. */
  let histories = new Map();

  /** @param {Entity[]} entities */
  function render(entities) {
    histories = new Map(entities.map(({ name }) => [name, histories.get(name) ?? new History(GAP)]));
    const rows = entities.map((entity) => ({ ...entity, rates: histories.get(entity.name)?.record(entity).rates }));
    return table(capitalize(`${kind}s`), columns(kind), rows, ({ name }) => name);
  }

  return pagedList({
    path: pathOf({ kind, topic, name: "" }).slice(0, -1),
    noun: `${kind}s`,
    searchable: true,
    render, none, actions,
    refused: (refusal) => [
      explain(refusal),
      refusal.status === 403 && h("div", { class: "pager" }, button(`Open a ${kind} by name`, () => openByName(kind, topic))),
    ],
  });
}

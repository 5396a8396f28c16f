// Finds the queues and subscriptions in which messages may be stuck.
import { get } from "../core/api.js";
import { count, duration, plural } from "../core/format.js";
import { href, joinPath, pathOf } from "../core/route.js";
import { latest, now } from "../core/status.js";
import { h } from "../ui/dom.js";
import { live } from "../ui/live.js";
import { amount, badge, distance, empty, entityLink, muted } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @import { Entity, Items } from "../core/types.js" */
/** @import { Tone } from "../ui/parts.js" */
/** @typedef {{entity: Entity, text: string, tone: Tone, tab: string, weight: number}} Finding */

const SCAN_SIZE = 500;
const MAX_SHOWN = 15;
const LONG_WAIT = 5 * 60_000;

/**
 * @param {Entity} entity
 * @returns {Finding[]}
 */
function examine(entity) {
  const { ready, locked, deadLetters, consumers, oldest, effective: { status = "active" } } = entity;
  const waited = oldest ? now() - Date.parse(oldest) : 0;
  /** @type {Finding[]} */
  const found = [];
  if (deadLetters) found.push({ entity, text: plural(deadLetters, "dead letter"), tone: "bad", tab: "dead-letters", weight: deadLetters });
  if (status !== "active") found.push({ entity, text: `Status is ${status}`, tone: "warn", tab: "settings", weight: ready });
  else if (ready && !consumers) found.push({ entity, text: "No consumer", tone: "warn", tab: "", weight: ready });
  else if (ready + locked && waited > LONG_WAIT) found.push({ entity, text: `Waiting for ${duration(waited)}`, tone: "warn", tab: "", weight: ready + locked });
  return found;
}

/**
 * Reads one page of a list for each poll, round and round, so that a large namespace costs no more than a small one.
 * @param {string} list
 */
function scanner(list) {
  /** @type {Finding[][]} */
  const pages = [];
  let next = 0;
  let complete = false;
  return async () => {
    const page = next;
    /** @type {Items<Entity>} */
    const { items, more } = await get([list], { skip: page * SCAN_SIZE, top: SCAN_SIZE });
    pages[page] = items.flatMap(examine);
    next = more ? page + 1 : 0;
    if (!more) [pages.length, complete] = [page + 1, true];
    return { findings: pages.flat(), complete };
  };
}

function allWell() {
  if (latest.status?.queues !== 0 || latest.status.topics !== 0) {
    return empty("Nothing is stuck", "There are no dead letters, and every waiting message has a consumer.");
  }
  return empty("Nothing here yet", "A queue appears when a client first uses it. You can also create a ",
    h("a", { href: href(["queues"]) }, "queue"), " or a ", h("a", { href: href(["topics"]) }, "topic"), " and send to it from here.");
}

/** @param {{findings: Finding[], complete: boolean}[]} scans */
function render(scans) {
  const complete = scans.every((scan) => scan.complete);
  const findings = scans.flatMap((scan) => scan.findings).sort((a, b) => Number(b.tone === "bad") - Number(a.tone === "bad") || b.weight - a.weight);
  if (!findings.length) return complete ? allWell() : empty("Nothing so far", "The console is still looking through the queues and subscriptions.");
  const more = findings.length - MAX_SHOWN;
  return [
    table("Needs attention", [
      { title: "Queue or subscription", cell: ({ entity, tab }) => entityLink(entity, tab) },
      { title: "Why", cell: ({ text, tone }) => badge(text, tone) },
      { title: "Ready", class: "number", cell: ({ entity }) => amount(entity.ready) },
      { title: "Locked", class: "number", cell: ({ entity }) => amount(entity.locked) },
      { title: "Consumers", class: "number", cell: ({ entity }) => amount(entity.consumers) },
      { title: "Oldest", class: "number", cell: ({ entity }) => entity.oldest && distance(entity.oldest) },
    ], findings.slice(0, MAX_SHOWN), ({ entity, tab }) => joinPath([...pathOf(entity), tab])),
    (more > 0 || !complete) && h("div", { class: "pager" }, muted(more > 0 && `And ${count(more)} more. `, !complete && "Still looking.")),
  ];
}

export function attention() {
  const scanners = [scanner("queues"), scanner("subscriptions")];
  return live(() => Promise.all(scanners.map((scan) => scan())), render);
}

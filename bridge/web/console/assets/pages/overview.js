import { count, plural, size } from "../core/format.js";
import { historyOf } from "../core/history.js";
import { href } from "../core/route.js";
import { currentNamespace, latest } from "../core/status.js";
import { charts, QUEUE_CHARTS } from "../ui/chart.js";
import { h, patch } from "../ui/dom.js";
import { explain } from "../ui/live.js";
import { callout, card, distance, heading, tiles } from "../ui/parts.js";
import { attention } from "./attention.js";

/** @import { Page, Status } from "../core/types.js" */

const DISK_NEARLY_FULL = 0.8;

/**
 * @param {string} section
 * @param {string} text
 */
const link = (section, text) => h("a", { href: href([section]) }, text);

/** @param {Status} status */
function figures(status) {
  return tiles([
    { label: "Ready", value: count(status.ready), note: `${count(status.locked)} locked, ${count(status.scheduled)} scheduled` },
    { label: "Dead letters", value: count(status.deadLetters), note: "set aside, unprocessed", tone: status.deadLetters ? "bad" : "plain" },
    { label: "Queues", value: count(status.queues), note: link("queues", "List queues") },
    { label: "Topics", value: count(status.topics), note: link("topics", plural(status.subscriptions, "subscription")) },
    { label: "Consumers", value: count(status.consumers), note: link("connections", plural(status.connections, "connection")) },
    { label: "Disk", value: size(status.diskUsed), note: `of ${size(status.diskLimit)}` },
  ]);
}

/** @param {Status} status */
function warnings({ diskUsed, diskLimit, waitingProducers }) {
  return [
    diskUsed > DISK_NEARLY_FULL * Number(diskLimit) &&
      callout("bad", `The store is filling up: sends are refused at ${size(diskLimit)}. Consume or purge messages, or raise --max-disk.`),
    waitingProducers > 0 && callout("warn", `The broker holds back ${plural(waitingProducers, "producer")}, since a destination is full or a subscriber is slow.`),
  ];
}

/** @param {Status} status */
const summary = ({ namespace, node, version, started }) =>
  [`Namespace ${namespace}`, node && ` on node ${node}`, ` · jetbus ${version} · serving for `, distance(started)];

/** @returns {Page} */
export function overviewPage() {
  const subtitle = h("span");
  const top = h("div", { class: "stack" });
  const graphs = charts(QUEUE_CHARTS, historyOf([]));
  const findings = attention();

  function draw() {
    const { refusal } = latest;
    const status = latest.status?.namespace === currentNamespace() && latest.status;
    const refused = refusal && !refusal.away && refusal.status !== 401;
    graphs.element.hidden = Boolean(refused);
    graphs.draw();
    if (refused) patch(top, h("div", { class: "card" }, explain(refusal)));
    else patch(top, status && [...warnings(status), figures(status)]);
    patch(subtitle, !refused && status && summary(status));
  }

  draw();
  return {
    title: "Overview",
    element: h("div", { class: "stack" }, heading("Overview", subtitle), top, graphs.element, card("Needs attention", findings.element)),
    refresh() {
      draw();
      return findings.refresh();
    },
  };
}

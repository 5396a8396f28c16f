import { createButton } from "../entity/create.js";
import { entityList } from "../entity/list.js";
import { empty, titled } from "../ui/parts.js";

/** @import { Page } from "../core/types.js" */

/**
 * @param {"queue" | "topic"} kind
 * @param {string} title
 * @param {string} subtitle
 * @returns {Page}
 */
function listPage(kind, title, subtitle) {
  const list = entityList(kind, () => empty(`No ${kind}s yet`, "Create one here, or let a client create it by using its name."));
  return titled(title, subtitle, list, createButton(kind));
}

export const queuesPage = () => listPage("queue", "Queues", "A queue holds each message until one consumer has completed it.");

export const topicsPage = () => listPage("topic", "Topics", "A topic gives each message to every subscription whose rules it passes.");

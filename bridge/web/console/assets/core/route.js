// A page's address follows the "#", and mirrors the API's: #/topics/sales/subscriptions/audit/rules?namespace=billing

/** @import { Address } from "./types.js" */

/** @param {string[]} path */
export const joinPath = (path) => path.map(encodeURIComponent).join("/");

/** @param {Address} address */
export function pathOf({ kind, name, topic = "" }) {
  return kind === "subscription" ? ["topics", topic, "subscriptions", name] : [`${kind}s`, name];
}

/** @param {Address} address */
export const fullName = ({ name, topic }) => (topic ? `${topic} / ${name}` : name);

/** @param {string} path */
function splitPath(path) {
  try {
    return path.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return [path]; // a broken escape, which names no page
  }
}

/**
 * @param {string[]} path
 * @returns {Address | undefined}
 */
function addressOf([section, name, below, subscription]) {
  if (section === "topics" && below === "subscriptions" && subscription) return { kind: "subscription", topic: name, name: subscription };
  if (section === "topics" && name) return { kind: "topic", name };
  if (section === "queues" && name) return { kind: "queue", name };
  return undefined;
}

export function currentRoute() {
  const [text, search] = location.hash.split("?", 2);
  const path = splitPath(text);
  const query = new URLSearchParams(search);
  const address = addressOf(path);
  const tab = (address && path[pathOf(address).length]) ?? "";
  return { path, query, address, tab, section: path[0] ?? "", namespace: query.get("namespace") ?? "" };
}

/**
 * The address of a page, in the current namespace unless the query has another.
 * @param {string[]} path
 * @param {Record<string, string>} [query]
 */
export function href(path, query = {}) {
  const given = Object.entries({ namespace: currentRoute().namespace, ...query }).filter(([, value]) => value);
  return `#/${joinPath(path)}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

/**
 * Notes a search or a position in the address, so that Back and Reload return to it.
 * @param {Record<string, string>} query
 */
export function remember(query) {
  history.replaceState(null, "", href(currentRoute().path, query));
}

import { parse, stringify } from "./json.js";
import { currentLogin } from "./login.js";
import { currentRoute, joinPath } from "./route.js";

const READ_TIMEOUT = 20_000;
const WRITE_TIMEOUT = 60_000;

/** @typedef {Record<string, string | number | undefined>} Query */

/** A request that failed. Its status is 0 if there was no answer. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** The broker, or a proxy before it, says that it is not there. */
  get away() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

/** Fires "unauthorized" when the broker asks for a login. */
export const events = new EventTarget();

/**
 * @param {string[]} path
 * @param {Query} query
 */
function locate(path, query) {
  // A browser would resolve "." and "..", so the API takes them with a "$" in front.
  const url = new URL(`api/v1/${joinPath(path.map((name) => name.replace(/^\$*\.\.?$/, "$$$&")))}`, document.baseURI);
  for (const [key, value] of Object.entries({ ...query, namespace: currentRoute().namespace })) {
    if (value) url.searchParams.set(key, `${value}`);
  }
  return url;
}

/**
 * @param {string} method
 * @param {string[]} path
 * @param {unknown} [body]
 * @param {Query} [query]
 * @returns {Promise<any>}
 */
export async function call(method, path, body, query = {}) {
  const headers = new Headers();
  const login = currentLogin();
  if (login) headers.set("Authorization", login.authorization);
  if (body) headers.set("Content-Type", "application/json");
  const signal = AbortSignal.timeout(method === "GET" ? READ_TIMEOUT : WRITE_TIMEOUT);
  const request = new Request(locate(path, query), { method, headers, signal, cache: "no-store", body: body ? stringify(body) : null });

  let response, text;
  try {
    response = await fetch(request);
    text = await response.text();
  } catch {
    throw new Refusal(0, method === "GET" ? "The broker does not answer." : "The broker did not answer. It may or may not have done this.");
  }
  if (response.ok) return text ? parse(text) : undefined;
  if (response.status === 401) events.dispatchEvent(new Event("unauthorized"));
  const isJSON = response.headers.get("Content-Type")?.startsWith("application/json");
  throw new Refusal(response.status, isJSON ? parse(text).message : text.slice(0, 300));
}

/**
 * @param {string[]} path
 * @param {Query} [query]
 */
export const get = (path, query) => call("GET", path, undefined, query);

// What the last poll learned of the namespace.
import { get, Refusal } from "./api.js";
import { historyOf } from "./history.js";
import { currentRoute } from "./route.js";

/** @import { Status } from "./types.js" */

/** @type {{status?: Status, refusal?: Refusal}} A refusal leaves the status as it last was, which may be another namespace's. */
export const latest = {};

export const currentNamespace = () => currentRoute().namespace || "default";

let clockAhead = 0;

/** The time by the broker's clock, which may be another machine's. */
export const now = () => Date.now() + clockAhead;

export async function readStatus() {
  const { namespace } = currentRoute();
  try {
    /** @type {Status} */
    const status = await get(["status"]);
    if (namespace !== currentRoute().namespace) return;
    clockAhead = Date.parse(status.now) - Date.now();
    historyOf([]).record(status);
    Object.assign(latest, { status, refusal: undefined });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (namespace === currentRoute().namespace) latest.refusal = error;
  }
}

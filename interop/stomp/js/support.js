import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { EventEmitter, on } from "node:events";

export const { STOMP_PORT, STOMPS_PORT, HTTP_PORT, CA_FILE } = process.env;
assert.ok(STOMP_PORT && STOMPS_PORT && HTTP_PORT, "no broker: start the tests with `make interop-stomp`");

export const text = "Grüße, 世界, 🚌";

// The options of a suite. The timeout only turns a missing frame into a failure.
export const sideBySide = { concurrency: true, timeout: 30_000 };

// Waits for beat after beat, for longer than either side bears silence at a period of 1 s.
export async function idle(nextBeat) {
  for (const end = performance.now() + 3000; performance.now() < end; ) await nextBeat();
}

export const newQueue = () => `/queue/${randomUUID()}`;
export const newTopic = () => `/topic/${randomUUID()}`;

// Turns callbacks into calls that wait.
export class Inbox {
  #events = new EventEmitter();
  #items = on(this.#events, "item");

  put = (item) => this.#events.emit("item", item);

  // An Error that was put is thrown.
  async next() {
    const [item] = (await this.#items.next()).value;
    if (item instanceof Error) throw item;
    return item;
  }

  async bodies(count) {
    const bodies = [];
    while (bodies.length < count) bodies.push((await this.next()).body);
    return bodies;
  }
}

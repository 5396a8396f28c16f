// The broker keeps only counters. The charts are made of what this tab has read.
import { PERIOD } from "./poll.js";
import { href } from "./route.js";

/** @import { Counters, Depth } from "./types.js" */
/** @typedef {Depth & {counters: Counters}} Reading */
/** @typedef {{time: number, reading: Reading, rates?: Counters}} Sample */

export const SPAN = 10 * 60_000;
/** Samples further apart than this are not joined: the tab was hidden, or the broker away. */
export const GAP = 10 * PERIOD;
const MAX_HISTORIES = 20;

/**
 * @param {Sample} before
 * @param {Sample} after
 * @returns {Counters | undefined} Nothing if the counters have begun again.
 */
function ratesBetween(before, after) {
  const rates = { ...after.reading.counters };
  for (const key of /** @type {(keyof Counters)[]} */ (Object.keys(rates))) {
    rates[key] = ((rates[key] - before.reading.counters[key]) * 1000) / (after.time - before.time);
    if (rates[key] < 0) return undefined;
  }
  return rates;
}

export class History {
  /** @type {Sample[]} */
  samples = [];

  /** @param {number} span How long a sample is kept, in milliseconds. */
  constructor(span) {
    this.span = span;
  }

  /** @param {Reading} reading */
  record(reading) {
    /** @type {Sample} */
    const sample = { time: Date.now(), reading };
    // An action polls at once, and over so short a time one message would look like a flood.
    const before = this.samples.findLast(({ time }) => sample.time - time >= PERIOD);
    if (before && sample.time - before.time <= GAP) sample.rates = ratesBetween(before, sample);
    this.samples = [...this.samples.filter(({ time }) => sample.time - time <= this.span), sample];
    return sample;
  }
}

/** @type {Map<string, History>} The least recently used comes first. */
const histories = new Map();

/** @param {string[]} path An entity's, or none for the namespace. */
export function historyOf(path) {
  const key = href(path);
  const found = histories.get(key) ?? new History(SPAN);
  histories.delete(key);
  histories.set(key, found);
  if (histories.size > MAX_HISTORIES) histories.delete([...histories.keys()][0]);
  return found;
}

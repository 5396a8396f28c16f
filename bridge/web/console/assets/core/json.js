// JSON that keeps 64-bit integers whole, as BigInts, and the double 2.0 apart from the long 2. TypeScript does not know these two additions yet.
const exact = /** @type {JSON & {rawJSON(text: string): unknown}} */ (JSON);

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function revive(_key, value, { source = "" } = {}) {
  if (!Number.isInteger(value)) return value;
  if (/[.e]/i.test(source)) return exact.rawJSON(source);
  return Number.isSafeInteger(value) || !source ? value : BigInt(source);
}

/** @param {string} text */
export const parse = (text) => JSON.parse(text, revive);

/** @param {unknown} data */
export const stringify = (data) => JSON.stringify(data, (_, value) => (typeof value === "bigint" ? exact.rawJSON(`${value}`) : value));

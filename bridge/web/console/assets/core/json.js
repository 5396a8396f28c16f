// JSON that keeps 64-bit integers whole, as BigInts. TypeScript does not know these two additions yet.
const exact = /** @type {JSON & {rawJSON(text: string): unknown}} */ (JSON);

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function revive(_key, value, { source = "" } = {}) {
  return typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
}

/** @param {string} text */
export const parse = (text) => JSON.parse(text, revive);

/** @param {unknown} data */
export const stringify = (data) => JSON.stringify(data, (_, value) => (typeof value === "bigint" ? exact.rawJSON(`${value}`) : value));

// A message's body as JSON, text or bytes.
import { fromBase64 } from "../core/base64.js";
import { size } from "../core/format.js";
import { stringify } from "../core/json.js";
import { h, patch } from "./dom.js";
import { button, muted } from "./parts.js";

/** @import { Message } from "../core/types.js" */
/** @import { Child } from "./dom.js" */

const MAX_DUMP = 16 << 10;
const MAX_INDENT = 32;
const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;

/**
 * The body as text, unless it is bytes that are not UTF-8.
 * @param {Message} message
 */
export function bodyText({ text, bytes, value, truncated }) {
  if (bytes === undefined) return text ?? (value === undefined ? "" : stringify(value));
  try {
    // A cut may fall inside a character, which a stream waits for.
    return new TextDecoder("utf-8", { fatal: true }).decode(fromBase64(bytes), { stream: truncated });
  } catch {
    return undefined;
  }
}

/** @param {string} text */
function isJSON(text) {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

/**
 * Indents and colours valid JSON. It works on the text, since parsing would round long numbers and drop repeated keys.
 * @param {string} text
 */
function prettyJSON(text) {
  const tokens = text.match(JSON_TOKEN) ?? [];
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  return tokens.map((token, i) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (token === "{" || token === "[" || token === ",") return token + newLine();
    if (token === "}" || token === "]") return newLine() + token;
    if (token === ":") return ": ";
    return h("span", { class: tokens[i + 1] === ":" ? "key" : token.startsWith('"') ? "string" : "number" }, token);
  });
}

/** @param {Uint8Array} bytes */
function hexDump(bytes) {
  const lines = [];
  for (let offset = 0; offset < Math.min(bytes.length, MAX_DUMP); offset += 16) {
    const row = [...bytes.subarray(offset, offset + 16)];
    const hex = row.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const ascii = row.map((byte) => (byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : "·")).join("");
    lines.push(`${offset.toString(16).padStart(4, "0")}  ${hex.padEnd(47)}  ${ascii}`);
  }
  if (bytes.length > MAX_DUMP) lines.push(`Only the first ${size(MAX_DUMP)} are shown.`);
  return lines.join("\n");
}

/** @param {Message} message */
export function bodyView(message) {
  const text = bodyText(message);
  if (text === "") return muted(message.truncated ? "The body is too large to show." : "The body is empty.");

  /** @type {Map<string, () => Child>} The best comes first. */
  const views = new Map();
  if (text && isJSON(text)) views.set("JSON", () => prettyJSON(text));
  if (text) views.set("Text", () => text);
  if (message.value === undefined) views.set("Bytes", () => hexDump(message.bytes ? fromBase64(message.bytes) : new TextEncoder().encode(text)));

  const switches = h("div", { class: "segments", role: "group", "aria-label": "Show the body as" });
  const content = h("pre", { tabindex: 0, role: "region", "aria-label": "Body" });
  /** @param {string} chosen */
  function show(chosen) {
    patch(switches, [...views.keys()].map((name) => button(name, () => show(name), { class: "small", "aria-pressed": `${name === chosen}` })));
    content.className = chosen.toLowerCase();
    content.replaceChildren(h("code", {}, views.get(chosen)?.()));
  }
  show([...views.keys()][0]);
  return h("div", { class: "body" }, switches, content, message.truncated && muted(`This is the start of a message of ${size(message.size)}.`));
}

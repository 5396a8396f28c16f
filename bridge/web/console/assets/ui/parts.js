// Small pieces that many pages have.
import { count, duration, timestamp } from "../core/format.js";
import { fullName, href, pathOf } from "../core/route.js";
import { now } from "../core/status.js";
import { h } from "./dom.js";

/** @import { Address, Page, View } from "../core/types.js" */
/** @import { Attributes, Child } from "./dom.js" */
/** @typedef {"plain" | "info" | "good" | "warn" | "bad"} Tone */

/**
 * @param {string} title
 * @param {Child} [subtitle]
 * @param {Child} [actions]
 */
export function heading(title, subtitle, actions) {
  return h("header", { class: "heading" },
    h("div", {}, h("h1", { tabindex: -1 }, title), subtitle && h("div", { class: "subtitle" }, subtitle)),
    h("div", { class: "actions" }, actions));
}

/**
 * A page that is one view under a heading.
 * @param {string} title
 * @param {string} subtitle
 * @param {View} view
 * @param {Child} [actions]
 * @returns {Page}
 */
export function titled(title, subtitle, { element, refresh }, actions) {
  return { title, element: h("div", { class: "stack" }, heading(title, subtitle, actions), element), refresh };
}

export const focusHeading = () => document.querySelector("h1")?.focus();

/**
 * @param {string} title
 * @param {Child[]} content
 */
export const card = (title, ...content) => h("section", { class: "card", "aria-label": title }, h("h2", {}, title), ...content);

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Attributes} [attributes]
 */
export const button = (label, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, label);

/**
 * A button that keeps the focus when it has nothing more to do, which a disabled one would drop.
 * @param {string} label
 * @param {(() => unknown) | false} onclick
 */
export const stepButton = (label, onclick) => button(label, onclick || (() => {}), { class: "small", "aria-disabled": `${!onclick}` });

/**
 * @param {string} text
 * @param {Tone} [tone]
 */
export const badge = (text, tone = "plain") => h("span", { class: `badge ${tone}` }, text);

/**
 * @param {Tone} tone
 * @param {Child[]} content
 */
export const callout = (tone, ...content) => h("div", { class: `callout ${tone}` }, ...content);

/**
 * @param {string} title
 * @param {Child[]} advice
 */
export const empty = (title, ...advice) => h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, ...advice));

/** @param {Child[]} content */
export const muted = (...content) => h("span", { class: "muted" }, ...content);

/** @param {string} text */
export const code = (text) => h("code", {}, text);

/**
 * A number in a table, where zeros should not catch the eye.
 * @param {number} n
 */
export const amount = (n) => (n ? count(n) : muted("0"));

/**
 * How long ago or ahead a time is, by the broker's clock.
 * @param {string} time
 */
export const distance = (time) => h("time", { datetime: time, title: timestamp(time) }, duration(Math.abs(now() - Date.parse(time))));

/**
 * @param {Address} address
 * @param {string} [tab]
 * @param {string} [text]
 */
export function entityLink(address, tab = "", text = fullName(address)) {
  return h("a", { class: "name", href: href([...pathOf(address), ...(tab ? [tab] : [])]) }, text);
}

/**
 * Names and values, without those that have no value.
 * @param {[string, Child][]} pairs
 */
export function facts(pairs) {
  return h("dl", { class: "facts" }, pairs.map(([name, value]) => value ? [h("dt", {}, name), h("dd", {}, value)] : undefined));
}

/** @param {{label: string, value: string, note?: Child, tone?: Tone}[]} figures */
export function tiles(figures) {
  return h("dl", { class: "tiles" }, figures.map(({ label, value, note, tone = "plain" }) =>
    h("div", { class: tone }, h("dt", {}, label), h("dd", { class: "figure" }, value), h("dd", { class: "muted" }, note))));
}

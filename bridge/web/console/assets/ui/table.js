import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * @template T
 * @typedef {{title: Child, cell: (row: T) => Child, class?: string}} Column
 */

/**
 * @template T
 * @param {string} label
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 * @param {(row: T, index: number) => string | number} key
 */
export function table(label, columns, rows, key) {
  return h("div", { class: "scroll", "data-key": "table" },
    h("table", { "aria-label": label },
      h("thead", {}, h("tr", {}, columns.map((column) => h("th", { scope: "col", class: column.class }, column.title)))),
      h("tbody", {}, rows.map((row, i) =>
        h("tr", { "data-key": key(row, i) }, columns.map((column) => h("td", { class: column.class }, column.cell(row))))))));
}

/**
 * The title of a column that needs none for the eye.
 * @param {string} text
 */
export const unseen = (text) => h("span", { class: "unseen" }, text);

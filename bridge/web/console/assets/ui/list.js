import { get } from "../core/api.js";
import { count } from "../core/format.js";
import { currentRoute, remember } from "../core/route.js";
import { h } from "./dom.js";
import { live } from "./live.js";
import { empty, muted, stepButton } from "./parts.js";

/** @import { Refusal } from "../core/api.js" */
/** @import { Items, View } from "../core/types.js" */
/** @import { Child } from "./dom.js" */

const PAGE_SIZE = 50;
const TYPING_PAUSE = 200;

/**
 * @param {string} text
 * @param {(() => unknown) | false} previous
 * @param {(() => unknown) | false} next
 */
export function pager(text, previous, next) {
  return (previous || next) && h("div", { class: "pager", "data-key": "pager" }, muted(text), stepButton("Previous", previous), stepButton("Next", next));
}

/**
 * A search box and a position, both kept in the page's address.
 * @param {string} label
 * @param {number} pageSize
 * @param {() => unknown} changed
 */
export function finder(label, pageSize, changed) {
  const { query } = currentRoute();
  const place = { search: query.get("search") ?? "", skip: Math.max(0, parseInt(query.get("skip") ?? "") || 0) };
  let timer = 0;

  /** @param {number} skip */
  function move(skip) {
    Object.assign(place, { search: input.value.trim(), skip });
    remember({ search: place.search, skip: skip ? `${skip}` : "" });
    changed();
  }

  const input = h("input", {
    type: "search", class: "search", placeholder: label, "aria-label": label, value: place.search,
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(() => input.isConnected && move(0), TYPING_PAUSE);
    },
  });

  /**
   * @param {number} shown
   * @param {boolean} more
   */
  function pages(shown, more) {
    const { skip } = place;
    const range = shown ? `${count(skip + 1)} to ${count(skip + shown)}` : "";
    return pager(range, skip > 0 && (() => move(Math.max(0, skip - pageSize))), more && (() => move(skip + pageSize)));
  }

  return { input, place, pages };
}

/**
 * One of the API's lists. Only a page is ever read, however long the list.
 * @template T
 * @param {object} list
 * @param {string[]} list.path
 * @param {string} list.noun In the plural.
 * @param {(items: T[]) => Child} list.render
 * @param {() => Child} list.none What to say if the list is empty.
 * @param {boolean} [list.searchable]
 * @param {Child} [list.actions]
 * @param {(refusal: Refusal) => Child} [list.refused]
 * @returns {View}
 */
export function pagedList({ path, noun, render, none, searchable, actions, refused }) {
  const { input, place, pages } = finder(`Search ${noun}`, PAGE_SIZE, () => region.refresh());

  /** @param {Items<T>} page */
  function draw({ items, more }) {
    if (items.length) return [render(items), pages(items.length, more)].flat(2);
    if (place.skip) return [empty(`No more ${noun}`), pages(0, false)];
    return place.search ? empty(`No ${noun} match`, `Nothing has "${place.search}" in its name.`) : none();
  }

  const region = live(() => get(path, { ...place, top: PAGE_SIZE }), draw, refused);
  const toolbar = searchable && h("div", { class: "toolbar" }, input, h("div", { class: "actions" }, actions));
  return { element: h("div", { class: "card" }, toolbar, region.element), refresh: region.refresh };
}

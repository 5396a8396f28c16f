// Browsing messages and dead letters. Polls leave the rows alone, since they would move under the reader's hand.
import { get } from "../core/api.js";
import { capitalize, count, shorten, size } from "../core/format.js";
import { currentRoute, pathOf, remember } from "../core/route.js";
import { bodyText } from "../ui/body.js";
import { h, patch } from "../ui/dom.js";
import { textInput } from "../ui/fields.js";
import { pager } from "../ui/list.js";
import { explain, live } from "../ui/live.js";
import { amount, button, distance, empty, muted } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { deathOf, showMessage, stateBadge } from "./message.js";
import { DEAD_LETTER, nounOf, PURGE, RESUBMIT, startWork } from "./work.js";

/** @import { Address, Entity, Message, Messages, Selection, View } from "../core/types.js" */
/** @import { Column } from "../ui/table.js" */
/** @import { Box, Work } from "./work.js" */

const PAGE_SIZE = 25;
const PREVIEW_BYTES = 512;

/** @param {Message} message */
function preview(message) {
  const text = bodyText(message);
  return text ? h("code", { class: "preview" }, shorten(text, 200)) : muted(text === undefined ? "bytes" : message.truncated ? "large" : "empty");
}

/** @type {Column<Message>[]} */
const COLUMNS = [
  { title: "Body", class: "wide", cell: preview },
  { title: "Age", class: "number", cell: ({ enqueued }) => distance(enqueued) },
  { title: "Deliveries", class: "number", cell: ({ deliveryCount }) => amount(deliveryCount) },
  { title: "Size", class: "number", cell: (message) => size(message.size) },
];

/**
 * @typedef {object} Shelf What differs between messages and dead letters.
 * @property {Box} box
 * @property {(shown: Message[]) => Work[]} works
 * @property {Column<Message>} column
 * @property {(entity: Entity) => number} total
 * @property {string} example A selector.
 * @property {string} advice For when there are none.
 */

/** @type {Shelf} */
const MESSAGES = {
  box: "messages",
  // Dead letters that were forwarded to a queue can be resubmitted from there.
  works: (shown) => [...(shown.some(({ properties }) => properties?.DeadLetterSource) ? [RESUBMIT] : []), DEAD_LETTER, PURGE],
  column: { title: "State", cell: stateBadge },
  total: (entity) => entity.ready + entity.locked + entity.deferred + entity.scheduled,
  example: "region = 'eu'",
  advice: "A message shows here from when it is sent until a consumer completes it. Looking changes nothing.",
};

/** @type {Shelf} */
const SCHEDULED = { ...MESSAGES, works: () => [], advice: "A topic holds only the messages that are scheduled for later. The others are in its subscriptions." };

/** @type {Shelf} */
const DEAD_LETTERS = {
  box: "dead-letters",
  works: () => [RESUBMIT, PURGE],
  column: {
    title: "Reason",
    class: "reason",
    cell(message) {
      const { reason, description } = deathOf(message);
      return [h("div", { class: "bad" }, shorten(reason, 60)), muted(shorten(description, 100))];
    },
  },
  total: (entity) => entity.deadLetters,
  example: "DeadLetterReason = 'Rejected'",
  advice: "A message lands here when a consumer rejects it or fails on it too often. You can then see why, and resubmit it.",
};

/**
 * @param {Shelf} shelf
 * @param {Address} address
 * @param {() => Entity | undefined} described
 * @returns {View}
 */
function browser({ box, works, column, total, example, advice }, address, described) {
  const noun = nounOf(box);
  const path = [...pathOf(address), box];
  const { query } = currentRoute();
  let selector = query.get("selector") ?? "";
  /** Where each page up to this one starts. */
  let starts = query.has("from") ? [0, Number(query.get("from"))] : [0];
  /** @type {Set<number>} */
  const selected = new Set();
  /** @type {{rows: number, total?: number} | undefined} What the last answer had, and what the entity then held. */
  let seen;
  const held = () => {
    const entity = described();
    return entity && total(entity);
  };

  async function load() {
    const asked = { selector, total: held() };
    /** @type {Messages} */
    const page = await get(path, { selector, from: starts.at(-1), count: PAGE_SIZE, "max-body": PREVIEW_BYTES });
    for (const sequence of selected) {
      if (!page.items.some((message) => message.sequence === sequence)) selected.delete(sequence);
    }
    seen = { rows: page.items.length, total: asked.total };
    return { ...page, filter: asked.selector };
  }

  /** @param {number[]} pages */
  function go(pages) {
    starts = pages;
    remember({ selector, from: `${starts.at(-1) || ""}` });
    return region.refresh();
  }

  /**
   * @param {Work} work
   * @param {Selection} selection
   */
  function start(work, selection) {
    startWork(work, address, box, selection, { total: selection.sequences?.length ?? (selection.selector ? undefined : held()), after: region.refresh });
  }

  /**
   * @param {string} label
   * @param {Message[]} messages
   */
  function checkbox(label, messages) {
    const checked = messages.every(({ sequence }) => selected.has(sequence));
    function onchange() {
      for (const { sequence } of messages) selected[checked ? "delete" : "add"](sequence);
      region.redraw();
    }
    return h("input", { type: "checkbox", "aria-label": label, checked, onchange });
  }

  /**
   * The buttons act on the rows that are ticked, or else on all that the shown rows were chosen by.
   * @param {Message[]} shown
   * @param {string} filter
   */
  function workButtons(shown, filter) {
    const selection = selected.size ? { sequences: [...selected] } : { selector: filter || undefined };
    const scope = selected.size ? `${count(selected.size)} selected` : filter ? "all that match" : "all";
    return works(shown).map((work) => button(`${work.verb} ${scope}`, () => start(work, selection), { class: work.danger ? "danger" : undefined }));
  }

  /** @param {Message} message */
  function opener(message) {
    const open = () => showMessage(path, noun, message, works([message]), (work) => start(work, { sequences: [message.sequence] }));
    return button(`${message.sequence}`, open, { class: "link", "aria-label": `Open ${noun} ${message.sequence}` });
  }

  /** @param {Messages & {filter: string}} page */
  function render({ items, next, filter }) {
    patch(buttons, (items.length > 0 || Boolean(next)) && workButtons(items, filter));
    const pages = pager("", starts.length > 1 && (() => go(starts.slice(0, -1))), next ? () => go([...starts, next]) : false);
    if (!items.length) {
      if (next) return [empty("None so far", "The broker looks through a part at a time. Next goes on from there."), pages];
      if (filter) return [empty(`No ${noun} matches`, "A selector minds case and types: a string stands in single quotes."), pages];
      return [starts.length > 1 ? empty(`No more ${noun}s`) : empty(`No ${noun}s`, advice), pages];
    }
    /** @type {Column<Message>} */
    const ticks = { title: checkbox("Select this page", items), class: "tick", cell: (message) => checkbox(`Select ${noun} ${message.sequence}`, [message]) };
    const columns = [...(works(items).length ? [ticks] : []), { title: "Sequence", class: "tick", cell: opener }, column, ...COLUMNS];
    return [table(capitalize(`${noun}s`), columns, items, ({ sequence }) => sequence), pages];
  }

  const buttons = h("div", { class: "actions" });
  const region = live(load, render, (refusal) => {
    patch(buttons);
    seen = undefined;
    return explain(refusal);
  });
  const input = textInput({ class: "selector", value: selector, "aria-label": "Selector", placeholder: `Selector, such as ${example}` });

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const changed = selector !== input.value.trim();
    selector = input.value.trim();
    go(changed ? [0] : starts);
  }

  const search = h("form", { role: "search", onsubmit }, input, h("button", {}, "Refresh"));
  return {
    element: h("div", { class: "card" }, h("div", { class: "toolbar" }, search, buttons), region.element),
    reload: region.refresh,
    // An empty list has no rows to disturb.
    refresh: () => (seen?.rows === 0 && seen.total !== held() ? region.refresh() : region.ensure()),
  };
}

export const messagesTab = browser.bind(undefined, MESSAGES);

export const scheduledTab = browser.bind(undefined, SCHEDULED);

export const deadLettersTab = browser.bind(undefined, DEAD_LETTERS);

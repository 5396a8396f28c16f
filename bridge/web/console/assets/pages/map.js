// The picture of topics, subscriptions, rules and forwards.
import { get } from "../core/api.js";
import { compact, plural, shorten } from "../core/format.js";
import { fullName, href, joinPath, pathOf } from "../core/route.js";
import { h, svg } from "../ui/dom.js";
import { finder } from "../ui/list.js";
import { live } from "../ui/live.js";
import { button, empty, titled } from "../ui/parts.js";
import { buildGraph, findRoots, growTree } from "./graph.js";

/** @import { Entity, Items, Page } from "../core/types.js" */
/** @import { Edge, Tree, Vertex } from "./graph.js" */

const TREES_PER_PAGE = 10;
const MAX_COUNTED = 1000;

// In pixels.
const BOX = { width: 216, height: 48 };
const ROW = 62;
const MARGIN = 20;
const BEND = 44;
const GAPS = { rule: 324, forward: 116, "dead-letters": 140 };
/** A picture up to this wide shrinks to fit, and a wider one scrolls. */
const MAX_SHRUNK = 1550;

/**
 * @param {Vertex} vertex
 * @param {Entity | undefined} entity
 * @param {number} x
 * @param {number} y
 */
function box({ address, missing }, entity, x, y) {
  const detail = missing ? "does not exist" : entity ? `${address.kind} · ${compact(entity.ready)} ready` : address.kind;
  return svg("a", { class: `box ${missing ? "missing" : address.kind}`, href: !missing && href(pathOf(address)), transform: `translate(${x} ${y})` },
    svg("title", {}, `${address.kind} ${fullName(address)}`),
    svg("rect", { ...BOX, rx: 8 }),
    svg("circle", { cx: 16, cy: 17, r: 4 }),
    svg("text", { class: "label", x: 28, y: 21 }, shorten(address.name, 22)),
    svg("text", { class: "detail", x: 12, y: 38 }, detail, entity?.deadLetters ? svg("tspan", { class: "dead" }, ` · ${compact(entity.deadLetters)} dead`) : undefined));
}

/**
 * An arrow from the right of one box to the left of another, with its rules on it.
 * @param {Edge} edge
 * @param {{x: number, y: number}} from
 * @param {{x: number, y: number}} to
 */
function arrow({ kind, labels, to: { address } }, from, to) {
  const [first = "no rules, so no messages", second] = labels;
  const below = labels.length > 2 ? `or ${plural(labels.length - 1, "other rule")}` : second && `or ${second}`;
  const x = from.x + BEND + 4;
  const text = [svg("text", { x, y: to.y - 7 }, shorten(first, 38)), below && svg("text", { x, y: to.y + 15 }, shorten(below, 38))];
  const middle = from.x + BEND / 2;
  return svg("g", { class: `edge ${kind}` },
    svg("path", { d: `M${from.x},${from.y} C${middle},${from.y} ${middle},${to.y} ${from.x + BEND},${to.y} H${to.x - 2}` }),
    svg("path", { class: "head", d: `M${to.x - 8},${to.y - 4} l6,4 l-6,4` }),
    kind === "rule" ? svg("a", { href: href([...pathOf(address), "rules"]) }, svg("title", {}, `Rules of ${address.name}: ${labels.slice(0, 10).join("\nor ")}`), text) : text);
}

/**
 * Each tree's first child is level with it, and the others follow below.
 * @param {Tree[]} trees
 * @param {Map<string, Entity>} entities
 */
function picture(trees, entities) {
  /** @type {SVGElement[]} */
  const shapes = [];
  let width = 0;
  let bottom = MARGIN;

  /**
   * @param {Tree} tree
   * @param {number} x
   */
  function place({ vertex, children, note }, x) {
    const y = bottom;
    const from = { x: x + BOX.width, y: y + BOX.height / 2 };
    shapes.push(box(vertex, entities.get(joinPath(pathOf(vertex.address))), x, y));
    width = Math.max(width, from.x + (note ? GAPS.rule : 0));
    for (const child of children) {
      const edge = /** @type {Edge} */ (child.edge);
      const to = { x: from.x + GAPS[edge.kind], y: bottom + BOX.height / 2 };
      shapes.push(arrow(edge, from, to));
      place(child, to.x);
    }
    if (note) shapes.push(svg("text", { class: "note", x: from.x + BEND + 4, y: bottom + BOX.height / 2 + 4 }, `… ${note}`));
    if (note || !children.length) bottom += ROW;
  }

  for (const tree of trees) {
    place(tree, MARGIN);
    bottom += MARGIN;
  }
  const size = { width: width + MARGIN, height: bottom - (ROW - BOX.height) };
  return h("div", { class: "scroll" }, svg("svg", {
    ...size, viewBox: `0 0 ${size.width} ${size.height}`, class: size.width > MAX_SHRUNK ? "map" : "map fit",
    role: "group", "aria-label": "Topics, subscriptions and forwards",
  }, shapes));
}

async function load() {
  /** @type {(list: string) => Promise<Items<Entity>>} */
  const counts = (list) => get([list], { top: MAX_COUNTED });
  const [definitions, ...lists] = await Promise.all([get(["definitions"]), counts("queues"), counts("subscriptions")]);
  const entities = new Map(lists.flatMap(({ items }) => items).map((entity) => [joinPath(pathOf(entity)), entity]));
  return { graph: buildGraph(definitions), entities };
}

/** @returns {Page} */
export function mapPage() {
  const { input, place, pages } = finder("Search names", TREES_PER_PAGE, () => region.redraw());

  /** @param {Awaited<ReturnType<load>>} data */
  function render({ graph, entities }) {
    const { roots, kept } = findRoots(graph, place.search);
    const trees = roots.slice(place.skip, place.skip + TREES_PER_PAGE).map((root) => growTree(root, kept));
    const nothing = empty("Nothing to draw", place.search ? `No topic, subscription or forward has "${place.search}" in its name.` : "Topics appear here with their subscriptions, and so do queues that forward.");
    return [trees.length ? picture(trees, entities) : nothing, pages(trees.length, roots.length > place.skip + TREES_PER_PAGE)];
  }

  // Not polled: the definitions of a large namespace are large.
  const region = live(load, render);
  const toolbar = h("div", { class: "toolbar" }, input, button("Refresh", region.refresh));
  const view = { element: h("div", { class: "card" }, toolbar, region.element), refresh: region.ensure };
  return titled("Map", "Where messages go: from topics through rules to subscriptions, and on by forwards.", view);
}

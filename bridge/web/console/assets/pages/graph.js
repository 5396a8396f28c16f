// The ways that messages take, as trees. An entity that is reached twice is drawn twice, so that no lines cross.
import { filterText, plural } from "../core/format.js";

/** @import { Address, Definition, Definitions } from "../core/types.js" */
/** @typedef {{to: Vertex, kind: "rule" | "forward" | "dead-letters", labels: string[]}} Edge */
/** @typedef {{address: Address, edges: Edge[], sources: Vertex[], missing?: boolean}} Vertex */
/** @typedef {{vertex: Vertex, edge?: Edge, children: Tree[], note?: string}} Tree The note says what is left out below it. */

const MAX_CHILDREN = 12;
const MAX_DEPTH = 8;
const MAX_TREE = 100;

/**
 * @param {Vertex} from
 * @param {Edge} edge
 */
function join(from, edge) {
  from.edges.push(edge);
  edge.to.sources.push(from);
}

/** @param {Definition} subscription */
function ruleLabels({ rules = { $Default: {} } }) {
  return Object.values(rules).map((rule) => filterText(rule) + (rule.action ? ` → ${rule.action}` : ""));
}

/** @param {{queues?: Definitions, topics?: Definitions}} definitions */
export function buildGraph({ queues = {}, topics = {} }) {
  /** @type {Map<Vertex, Definition>} */
  const all = new Map();
  /** @type {Map<string, Vertex>} By addresses such as queue://orders. */
  const named = new Map();

  /**
   * @param {Address} address
   * @param {Definition | null} definition
   */
  function add(address, definition) {
    /** @type {Vertex} */
    const vertex = { address, edges: [], sources: [] };
    all.set(vertex, definition ?? {});
    if (!address.topic) named.set(`${address.kind}://${address.name}`, vertex);
    return vertex;
  }

  for (const [topic, definition] of Object.entries(topics)) {
    const vertex = add({ kind: "topic", name: topic }, definition);
    for (const [name, subscription] of Object.entries(definition?.subscriptions ?? {})) {
      join(vertex, { to: add({ kind: "subscription", topic, name }, subscription), kind: "rule", labels: ruleLabels(subscription ?? {}) });
    }
  }
  for (const [name, definition] of Object.entries(queues)) add({ kind: "queue", name }, definition);

  /**
   * @param {string} name
   * @returns {Vertex}
   */
  const target = (name) => named.get(name) ?? named.get(`queue://${name}`) ?? named.get(`topic://${name}`) ??
    { address: { kind: "queue", name }, edges: [], sources: [], missing: true };

  for (const [vertex, { "forward-to": next, "forward-dead-letters-to": dead }] of all) {
    if (next && next !== "off") join(vertex, { to: target(next), kind: "forward", labels: ["forward"] });
    if (dead && dead !== "off") join(vertex, { to: target(dead), kind: "dead-letters", labels: ["dead letters"] });
  }
  return [...all.keys()];
}

/**
 * Everything that can be reached from the starts, which it adds to the set.
 * @param {Set<Vertex>} reached
 * @param {Vertex[]} starts
 * @param {(vertex: Vertex) => Vertex[]} neighbours
 */
function spread(reached, starts, neighbours) {
  for (const pending = [...starts]; pending.length; ) {
    const vertex = /** @type {Vertex} */ (pending.pop());
    if (reached.has(vertex)) continue;
    reached.add(vertex);
    for (const next of neighbours(vertex)) pending.push(next);
  }
  return reached;
}

/** @param {Vertex} vertex */
const targets = ({ edges }) => edges.map(({ to }) => to);

/**
 * The part of the graph that leads to or from the names that contain the search, and where its trees start.
 * @param {Vertex[]} graph
 * @param {string} search
 */
export function findRoots(graph, search) {
  const matches = graph.filter(({ address }) => address.name.toLowerCase().includes(search.toLowerCase()));
  const kept = new Set([...spread(new Set(), matches, targets), ...spread(new Set(), matches, ({ sources }) => sources)]);
  const candidates = graph.filter((vertex) => kept.has(vertex) && (vertex.address.kind === "topic" || vertex.edges.length));
  const roots = candidates.filter(({ sources }) => !sources.some((source) => kept.has(source)));
  // What is left lies on a circle of forwards, which has no start.
  const covered = spread(new Set(), roots, targets);
  for (const vertex of candidates) {
    if (covered.has(vertex)) continue;
    roots.push(vertex);
    spread(covered, [vertex], targets);
  }
  return { roots, kept };
}

/**
 * @param {Vertex} root
 * @param {Set<Vertex>} kept
 */
export function growTree(root, kept) {
  const drawn = new Set();

  /**
   * @param {Vertex} vertex
   * @param {number} depth
   * @param {Edge} [edge]
   * @returns {Tree}
   */
  function grow(vertex, depth, edge) {
    const edges = vertex.edges.filter(({ to }) => kept.has(to) || to.missing);
    if (edges.length && drawn.has(vertex)) return { vertex, edge, children: [], note: "as drawn before" };
    drawn.add(vertex);
    const shown = depth < MAX_DEPTH && drawn.size < MAX_TREE ? edges.slice(0, MAX_CHILDREN) : [];
    const left = edges.length - shown.length;
    const note = left ? `${plural(left, vertex.address.kind === "topic" ? "subscription" : "forward")} not drawn` : undefined;
    return { vertex, edge, note, children: shown.map((each) => grow(each.to, depth + 1, each)) };
  }

  return grow(root, 0);
}

// Elements are made one by one, and a string is only ever a text node or an attribute's value.

/** @typedef {Node | string | false | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/** What cannot be seen, or turns the text around it, so that one name could pass for another. */
const CONTROLS = /[^\P{Cc}\t\n\r]|\p{Bidi_Control}/gu;

/** @param {string} control */
const escaped = (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** @param {Child[]} children */
const leaves = (children) => children.flat(2)
  .filter((child) => child !== false && child !== undefined)
  .map((child) => (typeof child === "string" ? child.replace(CONTROLS, escaped) : child));

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function is a handler, such as onclick.
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : `${value}`);
  }
  for (const child of leaves(children)) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Makes the parent's content look like the children, but keeps the nodes that it has, and with them the focus,
 * the selection and the scroll position. Rows that come and go need a data-key. The given nodes may be
 * thrown away, so their handlers must not refer to them.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function patch(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, h("div", {}, ...children));
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @param {Node} node */
const identity = (node) => `${node.nodeName} ${(node instanceof Element && node.getAttribute("data-key")) || ""}`;

/**
 * @param {Element} parent
 * @param {Element} model
 */
function patchChildren(parent, model) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = Map.groupBy(parent.childNodes, identity);
  const wanted = [...model.childNodes].map((node) => {
    const kept = spare.get(identity(node))?.shift();
    if (kept) patchNode(kept, node);
    return kept ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {Node} node
 * @param {Node} model
 */
function patchNode(node, model) {
  if (!(node instanceof Element && model instanceof Element)) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  if (model instanceof HTMLElement) Object.assign(node, { onclick: model.onclick, onchange: model.onchange });
  if (model instanceof HTMLInputElement) Object.assign(node, { checked: model.checked });
  patchChildren(node, model);
}

// Builds elements. Stored text only ever becomes text nodes, never markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value || value === 0) node.setAttribute(name, value);
  }
  return put(node, children);
}

// Replaces a node's children. They may be nested in lists, and those that are false or empty are left out.
export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const empty = (...content) => el("p", { class: "empty" }, content);
export const badge = (text, kind = "") => el("span", { class: `badge ${kind}` }, text);
export const actions = (...buttons) => el("p", { class: "actions" }, buttons);

const drawnFrom = new WeakMap();
// Any write shifts lines and scores, and no row shows them.
const fingerprint = (item) => JSON.stringify(item, (name, value) => (["line", "score"].includes(name) ? undefined : value));

// Gives a list one child for each item. A child whose item is unchanged is left alone, with its focus and selection.
// So is one for which `stays(key)` holds, even if its item has changed or gone.
export function drawList(list, items, keyOf, draw, stays = () => false) {
  const before = [...list.children];
  const focused = before.findIndex((node) => node.contains(document.activeElement));
  const unused = new Map(before.map((node) => [node.dataset.key, node]));
  const nodes = items.map((item) => {
    const key = keyOf(item);
    let node = unused.get(key);
    unused.delete(key);
    if (node && (stays(key) || drawnFrom.get(node) === fingerprint(item))) return node;
    node = Object.assign(draw(item), { tabIndex: -1 });
    node.dataset.key = key;
    drawnFrom.set(node, fingerprint(item));
    return node;
  });
  for (const [key, node] of unused) if (stays(key)) nodes.splice(before.indexOf(node), 0, node);

  const wanted = new Set(nodes);
  for (const node of before) if (!wanted.has(node)) node.remove();
  let next = list.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else list.insertBefore(node, next);
  }
  // The keyboard keeps its place, but on a row and not its button, so that another Enter does nothing.
  if (focused >= 0 && !list.contains(document.activeElement)) (nodes[focused] ?? nodes.at(-1))?.focus({ preventScroll: true });
}

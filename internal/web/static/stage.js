// A tree beside its text: lighting up, choosing, folding, panning and zooming.

import { all, fetchPage, on, onKey, show, the, whenShown } from "./page.js";

const item = "[role=treeitem]";
const zoomStep = 1.2;
// A tree shrinks to fit when it is first shown, but no further than can be read.
const leastReadable = 0.8;
const mostFitted = 1.1;

/** @param {Element} element */
const stageOf = (element) => /** @type {HTMLElement} */ (element.closest(".stage"));

/** @param {Element} element */
const itemOf = (element) => /** @type {HTMLElement} */ (element.closest(item));

/** @param {Element} node */
const parentOf = (node) => /** @type {HTMLElement | null} */ (node.parentElement?.closest(item) ?? null);

/**
 * Returns a node's words, or the nodes of some words.
 * @param {HTMLElement} element
 */
function partnersOf(element) {
  const keys = (element.dataset.key ?? element.dataset.keys ?? "").split(" ");
  const stage = stageOf(element);
  return {
    nodes: keys.flatMap((key) => all(`[data-key="${CSS.escape(key)}"]`, stage)),
    marks: keys.flatMap((key) => all(`[data-keys~="${CSS.escape(key)}"]`, stage)),
  };
}

/**
 * Gives a class to some elements of a stage, and to no others.
 * @param {HTMLElement} stage
 * @param {string} name
 * @param {HTMLElement[]} elements
 */
function only(stage, name, elements) {
  for (const old of all(`.${name}`, stage)) old.classList.remove(name);
  for (const element of elements) element.classList.add(name);
}

/**
 * Scrolls one box, and not the page, until an element in it is in view.
 * @param {Element | undefined} element
 */
function reveal(element) {
  const box = element?.closest(".viewport, .text");
  if (!element || !box) return;
  const inner = element.getBoundingClientRect();
  const outer = box.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - outer.height / 3;
  if (inner.left < outer.left || inner.right > outer.right) box.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
}

on("pointerover", ".stage", (stage, event) => {
  const pointed = /** @type {Element} */ (event.target).closest(".node, mark[data-keys]");
  if (!(pointed instanceof HTMLElement)) return only(stage, "lit", []);
  const isNode = pointed.matches(".node");
  const { nodes, marks } = partnersOf(isNode ? itemOf(pointed) : pointed);
  only(stage, "lit", [...nodes.map(shownAncestor), ...marks]);
  reveal(isNode ? marks[0] : nodes[0] && the(".node", shownAncestor(nodes[0])));
});
on("pointerout", ".stage", (stage) => only(stage, "lit", []));

/**
 * Returns a node, or the fold that hides it.
 * @param {HTMLElement} node
 * @returns {HTMLElement}
 */
function shownAncestor(node) {
  const parent = parentOf(node);
  return parent && !node.offsetParent ? shownAncestor(parent) : node;
}

/** @param {ParentNode} stage */
export const chosenIn = (stage) => all("[aria-selected=true]", stage)[0] ?? the(item, stage);

/**
 * Makes a node the one that keys and tools act on, and shows its words.
 * @param {HTMLElement} node
 */
export async function choose(node) {
  const stage = stageOf(node);
  for (const old of all(`${item}[tabindex="0"]`, stage)) {
    old.tabIndex = -1;
    old.ariaSelected = null;
  }
  for (let above = parentOf(node); above; above = parentOf(above)) above.ariaExpanded = "true";
  node.tabIndex = 0;
  node.ariaSelected = "true";
  node.focus({ preventScroll: true });
  reveal(the(".node", node));
  const mentions = Number(node.dataset.evidence);
  const cited = stage.querySelector(`.reading[data-of="${CSS.escape(node.dataset.key ?? "")}"]`);
  const needsThread = mentions > 1 || stage.querySelector(".citation") || partnersOf(node).marks.length === 0;
  if (stage.closest("#desk") && mentions > 0 && !cited && needsThread) await read(node, 0);
  else markWords(node);
}

/** @param {HTMLElement} node */
function markWords(node) {
  const { marks } = partnersOf(node);
  only(stageOf(node), "chosen", marks);
  reveal(marks[0]);
}

let reads = 0;

/**
 * Shows the thread of one mention of a stored tree's node.
 * @param {HTMLElement} node
 * @param {number} number
 */
async function read(node, number) {
  const turn = ++reads;
  const query = new URLSearchParams({ node: node.dataset.node ?? "", number: String(number) });
  if (new URLSearchParams(location.search).get("all") === "true") query.set("all", "true");
  const page = await fetchPage(`/trees/${the("#desk").dataset.tree}/evidence?${query}`);
  if (turn !== reads || !node.isConnected) return;
  the(".reading", stageOf(node)).replaceWith(the(".reading", page));
  markWords(node);
}

on("click", "[data-mention]", async (button) => {
  const stage = stageOf(button);
  await read(the(`${item}[data-node="${CSS.escape(button.dataset.node ?? "")}"]`, stage), Number(button.dataset.mention));
  const buttons = all("[data-mention]:enabled", stage);
  (buttons.find((b) => b.ariaLabel === button.ariaLabel) ?? buttons[0])?.focus();
});

on("click", "mark[data-keys]", (mark) => {
  const [node] = partnersOf(mark).nodes;
  return node && choose(node);
});

on("click", ".node", (card, event) => {
  const node = itemOf(card);
  if (dragged) return;
  if (node.matches(".more")) return showAllWays(node);
  if (/** @type {Element} */ (event.target).matches(".fold")) node.ariaExpanded = String(node.ariaExpanded !== "true");
  return choose(node);
});

on("click", "[data-whole]", () => showAllWays());

/** @param {HTMLElement} [more] */
async function showAllWays(more) {
  const url = new URL(location.href);
  url.searchParams.set("all", "true");
  if (more) await choose(/** @type {HTMLElement} */ (more.previousElementSibling));
  await keepingView(() => show(url));
}

/**
 * Draws the page's tree anew, folded, zoomed and scrolled as it was.
 * @param {() => Promise<void>} redraw
 */
export async function keepingView(redraw) {
  const folds = new Map(all("[aria-expanded]", the(".tree")).map((node) => [node.dataset.key, node.ariaExpanded]));
  const { scrollLeft, scrollTop } = the(".viewport");
  const { zoom } = the(".tree").style;
  const lineage = [];
  for (let node = /** @type {HTMLElement | null} */ (chosenIn(document)); node; node = parentOf(node)) lineage.push(node.dataset.key);
  await redraw();
  for (const node of all("[aria-expanded]", the(".tree"))) node.ariaExpanded = folds.get(node.dataset.key) ?? node.ariaExpanded;
  if (Number(zoom) > mostFitted || Number(zoom) < leastReadable) the(".tree").style.zoom = zoom;
  the(".viewport").scrollTo(scrollLeft, scrollTop);
  const nodes = new Map(all(item).map((node) => [node.dataset.key, node]));
  await choose(lineage.map((key) => nodes.get(key)).find(Boolean) ?? the(item));
}

/**
 * Zooms about a point of the window, by default the middle of the view.
 * @param {HTMLElement} stage
 * @param {number} factor
 * @param {{clientX: number, clientY: number}} [about]
 */
function zoom(stage, factor, about) {
  const tree = the(".tree", stage);
  const viewport = the(".viewport", stage);
  const box = viewport.getBoundingClientRect();
  const x = about ? about.clientX - box.left : box.width / 2;
  const y = about ? about.clientY - box.top : box.height / 2;
  const before = Number(tree.style.zoom || 1);
  const after = Math.min(2, Math.max(0.2, before * factor));
  const left = ((viewport.scrollLeft + x) * after) / before - x;
  const top = ((viewport.scrollTop + y) * after) / before - y;
  tree.style.zoom = String(after);
  viewport.scrollTo(left, top);
}

/** @param {HTMLElement} stage */
function fit(stage, least = 0.2) {
  const tree = the(".tree", stage);
  const viewport = the(".viewport", stage);
  tree.style.zoom = "1";
  const across = (viewport.clientWidth - 4) / tree.offsetWidth;
  const down = viewport.clientHeight / tree.offsetHeight;
  // A tall tree scrolls anyway, so shrinking it for its height would gain nothing.
  tree.style.zoom = String(Math.max(least, Math.min(mostFitted, across, down < least ? 1 : down)));
}

/** @type {Record<string, (stage: HTMLElement) => void>} */
const views = {
  in: (stage) => zoom(stage, zoomStep),
  out: (stage) => zoom(stage, 1 / zoomStep),
  fit: (stage) => fit(stage),
  fold(stage) {
    for (const node of all(`${item} [aria-expanded]`, stage)) node.ariaExpanded = "false";
    if (!chosenIn(stage).offsetParent) choose(shownAncestor(chosenIn(stage)));
  },
  unfold(stage) {
    for (const node of all(".tree [aria-expanded]", stage)) node.ariaExpanded = "true";
  },
};

on("click", "[data-view]", (button) => views[button.dataset.view ?? ""](stageOf(button)));
on("wheel", ".viewport", (viewport, event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoom(stageOf(viewport), zoomStep ** -Math.max(-1, Math.min(1, event.deltaY / 50)), event);
});

// Fingers scroll the view by themselves. The click that ends a drag chooses nothing.
let dragged = false;
on("pointerdown", ".viewport", (viewport, start) => {
  dragged = false;
  if (start.pointerType !== "mouse" || start.button !== 0) return;
  const { scrollLeft, scrollTop } = viewport;
  const drag = new AbortController();
  addEventListener("pointermove", ({ clientX, clientY }) => {
    dragged ||= Math.hypot(clientX - start.clientX, clientY - start.clientY) > 4;
    if (dragged) viewport.scrollTo(scrollLeft - clientX + start.clientX, scrollTop - clientY + start.clientY);
  }, drag);
  addEventListener("pointerup", () => drag.abort(), drag);
});

/**
 * Moves through a tree as the WAI-ARIA tree pattern has it.
 * @param {string} key
 * @param {HTMLElement} node
 */
function walk(key, node) {
  const shown = all(item, stageOf(node)).filter((other) => other.offsetParent);
  const at = shown.indexOf(node);
  const opens = { ArrowRight: "true", ArrowLeft: "false" }[key];
  if (opens && node.ariaExpanded && node.ariaExpanded !== opens) {
    node.ariaExpanded = opens;
    return node;
  }
  /** @type {Record<string, HTMLElement | null | undefined>} */
  const moves = {
    ArrowDown: shown[at + 1], ArrowUp: shown[at - 1], Home: shown[0], End: shown.at(-1), Enter: node,
    ArrowRight: node.ariaExpanded ? shown[at + 1] : node, ArrowLeft: parentOf(node),
  };
  return key in moves ? (moves[key] ?? node) : undefined;
}

onKey((key, event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const stage = stageOf(target) ?? document.querySelector("#desk .stage");
  const view = { "+": views.in, "=": views.in, "-": views.out, 0: views.fit }[key];
  if (view && stage?.querySelector(".tree")) return view(stage);
  if (target.matches(".more") && key === "Enter") return showAllWays(target);
  const next = target.matches(item) && walk(key, target);
  if (!next) return;
  event.preventDefault();
  return choose(next);
});

// A stage is fitted once it has a size, which one in a closed section has not.
const sizing = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.clientWidth === 0 && target.isConnected) continue;
    sizing.unobserve(target);
    if (target.isConnected && !the(".tree", target).style.zoom) fit(stageOf(target), leastReadable);
  }
});

whenShown(() => {
  for (const viewport of all('.viewport:not(:has([tabindex="0"]))')) {
    the(item, viewport).tabIndex = 0;
    sizing.observe(viewport);
    reveal(all("mark", stageOf(viewport))[0]);
  }
});

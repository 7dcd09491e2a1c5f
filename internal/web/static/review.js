// Judging and editing a stored tree, from the keyboard or with the buttons.

import { all, complain, fetchPage, on, onKey, Problem, request, show, the, toast, whenShown } from "./page.js";
import { choose, chosenIn, keepingView } from "./stage.js";

/**
 * @typedef {{review: number, tree: string, action: string}} Review
 * @typedef {{op: string, node?: string, value?: string}} Change
 */

const desk = () => the("#desk");
const queue = () => /** @type {HTMLAnchorElement[]} */ (all(".queue nav:not(.pager) a"));
const inQueue = () => location.pathname === "/review";
const labelOf = (/** @type {HTMLElement} */ node) => the(".node", node).querySelector(".label")?.textContent ?? "";

/** This tab's own steps, for undo, the last at the end. */
const steps = {
  read: () => /** @type {Review[]} */ (JSON.parse(sessionStorage.steps ?? "[]")),
  /** @param {Review[]} reviews */
  write: (reviews) => (sessionStorage.steps = JSON.stringify(reviews.slice(-200))),
};

/**
 * Returns the address that shows a tree here, or else the head of the queue.
 * @param {string} [tree]
 */
function addressOf(tree) {
  const url = new URL(location.href);
  if (tree !== all("#desk")[0]?.dataset.tree) url.searchParams.delete("all");
  if (!inQueue()) url.pathname = `/trees/${tree}`;
  else if (tree) url.searchParams.set("tree", tree);
  else url.searchParams.delete("tree");
  return url;
}

const redraw = () => keepingView(() => show(addressOf(desk().dataset.tree)));

/**
 * @param {string | undefined} tree
 * @param {object} step
 * @returns {Promise<Review>}
 */
async function post(tree, step) {
  const body = JSON.stringify({ reviewer: localStorage.reviewer, ...step });
  return (await request(`/api/trees/${tree}/reviews`, { method: "POST", headers: { "Content-Type": "application/json" }, body })).json();
}

/**
 * Takes a step on the tree as it is shown, and on no later revision of it.
 * @param {{action: string, changes?: Change[], others?: string[], note?: string}} step
 * @param {string} said
 */
async function take(step, said, tree = desk().dataset.tree) {
  try {
    const done = await post(tree, { ...step, revision: desk().dataset.revision });
    if (done.review) steps.write([...steps.read(), done]);
    toast(done.review ? `${said} Press U to undo.` : "Nothing to change.");
  } catch (error) {
    if (!(error instanceof Problem && error.status === 409)) throw error;
    await redraw();
    throw new Error("Someone else changed this tree first, so your step was not taken. This is the tree as it is now.");
  }
}

/**
 * @param {string} said
 * @param {Change[]} changes
 */
async function edit(said, ...changes) {
  await take({ action: "edit", changes }, said);
  await redraw();
}

/**
 * @param {"accept" | "reject"} action
 * @param {boolean} withNote
 */
async function decide(action, withNote) {
  const note = withNote ? await ask(`Why ${action} this tree?`, "", "The note goes into its history.") : "";
  if (note === undefined) return;
  await take({ action, note }, `${action === "accept" ? "Accepted" : "Rejected"} “${the("h1").textContent}”.`);
  await (inQueue() ? show(neighbour(1)?.href ?? addressOf()) : redraw());
}

/** @param {number} step */
const neighbour = (step) => queue()[queue().findIndex((link) => link.ariaCurrent) + step];

/**
 * Opens a dialog, and returns its form if that is confirmed.
 * @param {string} id
 * @returns {Promise<HTMLFormElement | undefined>}
 */
function open(id) {
  /** @type {HTMLDialogElement} */
  const dialog = the(`#${id}`);
  dialog.returnValue = "";
  dialog.showModal();
  dialog.querySelector("input")?.select();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue ? the("form", dialog) : undefined), { once: true });
  });
}

const wordingHint = "To mark an action’s parts in the thread’s own words, write: trigger | target | instrument";

/**
 * @param {string} title
 * @returns {Promise<string | undefined>}
 */
async function ask(title, value = "", hint = wordingHint) {
  /** @type {HTMLInputElement} */
  const input = the("#ask input");
  the("#ask h2").textContent = title;
  the("#ask p").textContent = hint;
  input.value = value;
  return (await open("ask")) && input.value;
}

/**
 * Asks for words, and makes a change with them to the chosen node.
 * @param {string} op
 * @param {string} title
 * @param {string} said
 */
async function word(op, title, said, value = "") {
  const { node } = chosenIn(desk()).dataset;
  const words = await ask(title, value);
  if (words !== undefined) await edit(said, { op, node, value: words });
}

/** @type {Promise<void> | undefined} */
let duplicates;

async function findDuplicates() {
  const shown = desk();
  const page = await fetchPage(`/trees/${shown.dataset.tree}/duplicates`);
  the(".found", shown).replaceChildren(...page.body.children);
  the(".tally", shown).textContent = String(all("[data-do=merge]", shown).length || "");
}

/** @type {Record<string, (source: {shift: boolean, value?: string}) => unknown>} */
const commands = {
  accept: ({ shift }) => decide("accept", shift),
  reject: ({ shift }) => decide("reject", shift),
  label: () => word("label", "Label", "Changed the label.", labelOf(chosenIn(desk()))),
  add: () => word("add", `A way to “${labelOf(chosenIn(desk())) || "this group"}”`, "Added the method."),
  mitigate: () => word("mitigate", `What stops “${labelOf(chosenIn(desk())) || "this group"}”?`, "Added the mitigation."),
  remove: () => edit("Removed the node.", { op: "remove", node: chosenIn(desk()).dataset.node }),
  gate() {
    const { node, gate } = chosenIn(desk()).dataset;
    const value = gate === "and" ? "or" : "and";
    return edit(`The gate is now ${value.toUpperCase()}.`, { op: "gate", node, value });
  },
  move() {
    const [held] = all(".held");
    const chosen = chosenIn(desk());
    if (held && held !== chosen) return edit("Moved the node.", { op: "move", node: held.dataset.node, value: chosen.dataset.node });
    toast(chosen.classList.toggle("held") ? "Choose its new parent, and press V again." : "Left it where it was.");
    return choose(chosen);
  },
  async classify() {
    const fields = () => [...new FormData(the("#classify form"))].map(([op, value]) => ({ op, value: String(value) }));
    /** @type {HTMLFormElement} */ (the("#classify form")).reset();
    const before = fields();
    const changes = (await open("classify")) ? fields().filter((now) => !before.some((was) => was.value === now.value)) : [];
    if (changes.length > 0) await edit("Changed the class.", ...changes);
  },
  async duplicates() {
    await duplicates;
    open("duplicates"); // not awaited, since merging is a command of its own
    all("[data-do=merge]")[0]?.focus();
  },
  async merge({ value = "" }) {
    /** @type {HTMLDialogElement} */ (the("#duplicates")).close();
    await take({ action: "merge", others: [value] }, "Merged the trees.");
    await redraw();
  },
  async split({ value }) {
    const stays = all("[data-do=split]").map((button) => button.getAttribute("value") ?? "").find((id) => id !== value);
    await take({ action: "split" }, "Split the part off.", value);
    await show(addressOf(stays));
  },
  async undo() {
    const own = steps.read();
    const last = own.pop();
    if (!last) return toast("You have taken no step in this tab.");
    try {
      await post(last.tree, { action: "undo", review: last.review });
    } catch (error) {
      if (!(error instanceof Problem && error.status === 409)) throw error;
      steps.write(own);
      throw new Error(`Someone else has reviewed that tree since, so your ${last.action} stands.`);
    }
    steps.write(own);
    await (document.querySelector(`#desk[data-tree="${last.tree}"]`) ? redraw() : show(addressOf(last.tree)));
    toast(`Took back your ${last.action}.`);
  },
  async help() {
    /** @type {HTMLInputElement} */
    const name = the("#help input");
    name.value = localStorage.reviewer ?? "";
    if (await open("help")) localStorage.reviewer = name.value.trim();
  },
  next: () => turnTo(neighbour(1) ?? document.querySelector("[rel=next]")),
  previous: () => turnTo(neighbour(-1) ?? document.querySelector("[rel=prev]")),
};

/** @param {HTMLAnchorElement | null} link */
const turnTo = (link) => link && show(link.href);

/**
 * Runs a command, unless one is under way: it would act on a tree that the
 * reviewer has not seen.
 * @param {string} name
 * @param {{shift: boolean, value?: string}} source
 */
async function run(name, source) {
  const { classList } = document.body;
  if (classList.contains("working")) return;
  classList.add("working");
  try {
    await commands[name](source);
  } finally {
    classList.remove("working");
  }
}

on("click", "[data-do]", (button, event) => run(button.dataset.do ?? "", { shift: event.shiftKey, value: button.getAttribute("value") ?? "" }));
on("click", "[data-cancel]", (button) => button.closest("dialog")?.close());

onKey((key, event) => {
  const button = all("[aria-keyshortcuts]:enabled").find((b) => b.ariaKeyShortcuts === key.toLowerCase());
  const name = inQueue() ? ({ j: "next", k: "previous", u: "undo" }[key] ?? button?.dataset.do) : button?.dataset.do;
  if (!name || (event.repeat && button)) return;
  event.preventDefault();
  return run(name, { shift: event.shiftKey });
});

whenShown(() => {
  if (!document.querySelector("#desk")) return;
  duplicates = findDuplicates().catch(complain);
  if (!inQueue()) return;
  document.querySelector(".queue [aria-current]")?.scrollIntoView({ block: "nearest" });
  choose(chosenIn(desk())).catch(complain);
});

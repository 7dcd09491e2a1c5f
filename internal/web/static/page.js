// Talking to the server, and putting its answers on the page. The server escapes
// all mined text, and scripts here only ever set it as text.

/**
 * Finds an element that the templates are sure to hold.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} root
 * @returns {T}
 */
export function the(selector, root = document) {
  const found = root.querySelector(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return /** @type {T} */ (found);
}

/**
 * @param {string} selector
 * @param {ParentNode} root
 */
export const all = (selector, root = document) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/**
 * Handles an event on every element that matches, now or later, and shows any failure.
 * @template {keyof DocumentEventMap} K
 * @param {K} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[K]) => unknown} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, async (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    try {
      if (element instanceof HTMLElement) await handle(element, event);
    } catch (error) {
      complain(error);
    }
  }, { passive: false });
}

/**
 * Handles the keys that are pressed outside fields and dialogs.
 * @param {(key: string, event: KeyboardEvent) => unknown} handle
 */
export function onKey(handle) {
  on("keydown", "body", (_, event) => {
    const typing = /** @type {Element} */ (event.target).closest("input, textarea, select, dialog[open]");
    return typing || event.ctrlKey || event.metaKey || event.altKey || handle(event.key, event);
  });
}

let toastTimer = 0;

/** @param {string} text */
export function toast(text, bad = false) {
  const line = document.createElement("p");
  line.textContent = text;
  line.classList.toggle("bad", bad);
  the("#toast").replaceChildren(line);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => line.remove(), bad ? 12000 : 4000);
}

/** @param {unknown} error */
export const complain = (error) => toast(error instanceof Error ? error.message : String(error), true);

/** A Problem is an error that the server answered with. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

let underWay = 0;

/**
 * @param {string | URL} url
 * @param {RequestInit} [options]
 */
export async function request(url, options) {
  document.body.classList.toggle("busy", ++underWay > 0);
  try {
    const response = await fetch(url, options).catch(() => {
      throw new Error("The server does not answer. Is synat serve still running?");
    });
    if (response.ok) return response;
    const text = await response.text();
    const detail = response.headers.get("Content-Type")?.includes("json")
      ? JSON.parse(text).detail
      : parse(text).querySelector("#problem p")?.textContent;
    throw new Problem(response.status, detail ?? `The server answered ${response.status} ${response.statusText}.`);
  } finally {
    document.body.classList.toggle("busy", --underWay > 0);
  }
}

/** @param {string} html */
const parse = (html) => new DOMParser().parseFromString(html, "text/html");

/**
 * Fetches a page, or a part of one.
 * @param {string | URL} url
 * @param {RequestInit} [options]
 */
export const fetchPage = async (url, options) => parse(await (await request(url, options)).text());

/** Tells every module that the page has new content. */
export const announce = () => document.dispatchEvent(new Event("shown"));

/** @param {() => unknown} prepare */
export const whenShown = (prepare) => document.addEventListener("shown", prepare);

/**
 * Goes to another page of the same section, without loading it anew.
 * @param {string | URL} url
 */
export async function show(url) {
  const page = await fetchPage(url);
  the("main").replaceWith(the("main", page));
  document.title = page.title;
  history.replaceState(null, "", url);
  announce();
}

/**
 * Puts a part of the page that takes longer than the rest in its place.
 * @param {Element} place
 * @param {string | URL} url
 * @param {RequestInit} [options]
 */
export async function fill(place, url, options) {
  place.replaceWith(...(await fetchPage(url, options)).body.children);
  announce();
}

/**
 * Saves an answer as a file. Unlike a plain link, it shows a refusal as a message.
 * @param {string | URL} url
 * @param {RequestInit} [options]
 */
export async function download(url, options) {
  const response = await request(url, options);
  const link = document.createElement("a");
  link.download = response.headers.get("Content-Disposition")?.match(/filename="?([^"]+)/)?.[1] ?? "";
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  URL.revokeObjectURL(link.href);
}

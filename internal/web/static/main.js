// What every page does.

import { all, announce, complain, download, fill, on, onKey, show, the, whenShown } from "./page.js";
import "./intake.js";
import "./review.js";
import "./stage.js";

onKey((key, event) => {
  if (key !== "/") return;
  event.preventDefault();
  the("#find").focus();
});

/** @param {Element | null} kept */
function closeMenus(kept) {
  for (const menu of all(".menu[open]")) if (menu !== kept) menu.removeAttribute("open");
}

on("click", "body", (_, event) => closeMenus(/** @type {Element} */ (event.target).closest(".menu > :not(div)")?.parentElement ?? null));
on("keydown", ".menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  closeMenus(null);
  the("summary", menu).focus();
});

on("click", "a[download]", (link, event) => {
  event.preventDefault();
  return download(/** @type {HTMLAnchorElement} */ (link).href);
});

// With a pointer, choosing is applying. Arrow keys change a list at every press.
let pointed = false;
on("pointerdown", "body", () => (pointed = true));
on("keydown", "body", () => (pointed = false));
on("change", "[data-live] select", (select) => pointed && select.closest("form")?.requestSubmit());

// An address that is passed on should hold only the filters that are set.
document.addEventListener("formdata", (event) => {
  const { formData } = /** @type {FormDataEvent} */ (event);
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

// The keyboard must reach whatever scrolls.
whenShown(() => {
  for (const box of all(".scroll, .report-table")) {
    if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight) box.tabIndex = 0;
  }
});
document.addEventListener("toggle", (event) => /** @type {Element} */ (event.target).matches(".fixes > [open]") && announce(), true);

whenShown(() => document.querySelector("[data-poll]") && setTimeout(() => show(location.href).catch(complain), 700));

for (const place of all("[data-load]")) fill(place, place.dataset.load ?? "").catch(complain);

// On a phone the sections scroll sideways.
for (const here of all(".bar [aria-current]")) the(".bar nav").scrollLeft = here.offsetLeft + (here.offsetWidth - innerWidth) / 2;
announce();

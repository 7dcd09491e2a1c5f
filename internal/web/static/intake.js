// The pages that take pasted text or dropped files, and show what is in them.

import { all, announce, download, fetchPage, fill, on, request, the } from "./page.js";

const form = document.querySelector("form#intake");
if (form instanceof HTMLFormElement) takeInput(form);

/** @param {HTMLFormElement} form */
function takeInput(form) {
  /** @type {HTMLTextAreaElement} */
  const text = the("textarea", form);
  const result = the("#result");
  /** @type {File[]} What the result was made from. Export and save send it again. */
  let files = [];
  let sent = 0;

  /**
   * @param {string | undefined} address
   * @param {File[]} chosen
   * @returns {[URL, RequestInit]}
   */
  function upload(address, chosen = files) {
    const url = new URL(address ?? "", location.href);
    const body = new FormData();
    for (const file of chosen) body.append("file", file);
    const fields = new FormData(form);
    const ignore = fields.get("ignore");
    const exposure = fields.get("exposure");
    if (ignore instanceof File && ignore.name) body.append("ignore", ignore);
    if (exposure) url.searchParams.set("exposure", String(exposure));
    return [url, { method: "POST", body }];
  }

  /** @param {File[]} chosen */
  async function send(chosen) {
    if (chosen.length === 0) return text.focus();
    const turn = ++sent;
    const page = await fetchPage(...upload(form.action, chosen));
    if (turn !== sent) return;
    files = chosen;
    form.hidden = true;
    result.replaceChildren(...page.body.children);
    result.focus({ preventScroll: true });
    announce();
    for (const place of all("[data-advice]")) await fill(place, ...upload(place.dataset.advice));
  }

  const sendText = () => send(text.value.trim() ? [new File([text.value], "pasted")] : files);

  on("submit", "#intake", (_, event) => {
    event.preventDefault();
    return sendText();
  });
  on("keydown", "#intake", (_, event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit());
  on("change", "#intake [name=file]", (element) => {
    const input = /** @type {HTMLInputElement} */ (element);
    const chosen = [...(input.files ?? [])];
    input.value = text.value = "";
    return send(chosen);
  });

  // A paste is a whole new input, unless it goes into text that is being written.
  on("paste", "body", (_, event) => {
    const pasted = event.clipboardData?.getData("text/plain");
    if (!pasted || event.target instanceof HTMLInputElement || (event.target === text && text.value.trim())) return;
    event.preventDefault();
    text.value = pasted;
    return sendText();
  });
  on("dragover", "html", (page, event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    page.classList.add("dropping");
  });
  on("dragleave", "html", (page) => page.classList.remove("dropping"));
  on("drop", "html", (page, event) => {
    page.classList.remove("dropping");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    text.value = "";
    return send([...event.dataTransfer.files]);
  });

  on("click", "[data-example]", async (button) => {
    text.value = await (await request(button.dataset.example ?? "")).text();
    return sendText();
  });
  on("click", "[data-back]", () => {
    result.replaceChildren();
    form.hidden = false;
    text.focus();
  });
  on("click", "[data-export]", (button) => download(...upload(button.dataset.export)));
  on("click", "[data-save]", async (button) => {
    /** @type {{ids: string[]}} */
    const { ids } = await (await request(...upload(button.dataset.save))).json();
    location.assign(ids.length > 0 ? `/review?tree=${ids[0]}` : "/trees?source=imported");
  });
}

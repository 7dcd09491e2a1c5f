// The workbench as people use it. TestBrowser starts the servers, and names them in WORLD.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import axe from "axe-core";
import { card, drop, launch, paste } from "./browser.js";

const world = JSON.parse(process.env.WORLD);
const browser = await launch();
const laptop = { width: 1366, height: 768 };
const phone = { width: 390, height: 844 };
const thread = "Ünïcode first. An attacker can hijack the session by stealing the session cookie.";

/** Opens a page in a browser of its own. The test fails if a script or the policy complains. */
async function visit(t, url, viewport = laptop) {
  const page = await browser.newPage({ viewport });
  const complaints = [];
  page.setDefaultTimeout(30_000);
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => message.type() === "error" && !/status of 4\d\d/.test(message.text()) && complaints.push(message.text()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(complaints, []);
  });
  await page.goto(url);
  return page;
}

const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const lit = async (page, selector) => (await page.locator(selector).allTextContents()).join("|");
const stored = async (site, id) => (await fetch(`${site}/api/trees/${id}`)).json();

/** Presses keys, each once the page has settled. A longer string is typed. */
async function press(page, ...keys) {
  for (const key of keys) {
    await (key.includes(" ") ? page.keyboard.type(key) : page.keyboard.press(key));
    await page.evaluate(() => new Promise(requestAnimationFrame));
    await page.waitForFunction(() => !document.querySelector(".busy, .working:not(:has(dialog[open]))"));
  }
}

async function saved(page, button) {
  await page.click("summary:has-text('Export')");
  const [file] = await Promise.all([page.waitForEvent("download"), page.click(`.menu :text('${button}')`)]);
  return readFileSync(await file.path(), "utf8");
}

await test("a pasted thread and its tree light each other up, and can be exported and saved", async (t) => {
  const page = await visit(t, `${world.full}/extract`);
  await paste(page, thread);
  await card(page, "Steal session cookie").hover();
  assert.equal(await lit(page, "mark.lit"), "stealing|session cookie");
  await page.hover("mark:text('hijack')");
  assert.equal(await lit(page, ".lit > .own .label"), "Hijack session");
  await shows(page, "section", /What stops such attacks.*Use HTTPS/s);
  assert.match(await saved(page, "ADTool"), /<label>Hijack session</);
  await page.click("[data-save]");
  await shows(page, "#desk h1", "Hijack session");
});

await test("a bad file is named, and a tree file is drawn", async (t) => {
  const page = await visit(t, `${world.empty}/extract`);
  await drop(page, "photo.png", "\0\0");
  await shows(page, "#toast", "photo.png: a binary file");
  await drop(page, "safe.xml", `<adtree><node refinement="conjunctive"><label>Open safe</label><node><label>Find it</label></node><node><label>Pick lock</label></node></node></adtree>`);
  await shows(page, ".tree .gate", "AND");
});

await test("search leads to a tree with its credit, links and exports", async (t) => {
  const page = await visit(t, `${world.full}/trees`);
  await page.fill("[name=capec]", "157");
  await page.press("[name=capec]", "Enter");
  await page.waitForURL(/capec=157$/);
  assert.doesNotMatch(await page.textContent(".summaries"), /mailbox/);
  await page.click("a:text('Steal session cookie')");
  await page.waitForURL(`**/trees/${world.sniffed}`);
  await shows(page, ".quotes", /by author of sniffed\s+CC BY-SA 4.0/);
  assert.match(await saved(page, "Mermaid"), /Sniff traffic/);
  await page.click("a:text('CAPEC-157')");
  await shows(page, "h1", "Sniffing Attacks");
  await page.waitForLoadState();
  await page.keyboard.press("/");
  await page.keyboard.type("cve-2019-1000\n");
  await shows(page, ".timeline", "CISA KEV");
});

await test("a merge of 500 nodes opens small, and folds, zooms and pans", async (t) => {
  const page = await visit(t, `${world.full}/trees/${world.crowd}`);
  const visible = () => page.locator("[role=treeitem]:visible").count();
  const zoom = () => page.$eval(".tree", (tree) => Number(tree.style.zoom));
  assert.ok((await visible()) < 30 && (await zoom()) >= 0.8);
  await page.click("[aria-label='Next mention']");
  await shows(page, ".citation", "Mention 2 of 100");
  await page.click(".more .node");
  await page.waitForURL(/all=true/);
  await page.click("[data-view=unfold]");
  const unfolded = await visible();
  assert.ok(unfolded > 500);
  await page.click("[data-view=fold]");
  assert.ok((await visible()) < unfolded);
  const before = await zoom();
  await press(page, "+");
  assert.ok((await zoom()) > before);
  const top = () => page.$eval(".viewport", (view) => view.scrollTop);
  const start = await top();
  await page.mouse.move(60, 500);
  await page.mouse.down();
  await page.mouse.move(60, 300);
  await page.mouse.up();
  assert.equal(Math.round((await top()) - start), 200);
});

await test("the queue is worked with the keyboard alone", async (t) => {
  const page = await visit(t, `${world.reviewed}/review?tree=${world.sniffed}`);
  const tree = () => stored(world.reviewed, world.sniffed);
  const ways = async () => (await tree()).goal.children.map((way) => way.label);
  await press(page, "?", "First reviewer", "Enter", "g", "n", "Bribe admin", "Enter");
  assert.equal((await tree()).goal.gate, "and");
  await press(page, "ArrowDown", "e", "Tap the line", "Enter", "m", "Pin keys", "Enter", "End", "x");
  assert.deepEqual(await ways(), ["Tap the line", "Inject script"]);
  assert.equal((await tree()).goal.children[0].mitigations.at(-1).label, "Pin keys");
  await press(page, "End", "v", "Home", "ArrowDown", "v");
  assert.deepEqual(await ways(), ["Tap the line"]);
  await press(page, "u", "u", "u", "u", "u", "u", "u");
  assert.deepEqual([await ways(), (await tree()).goal.gate], [["Sniff traffic", "Inject script"], "or"]);

  await press(page, "c", "7", "9", "Enter", "d", "Enter");
  assert.deepEqual([(await tree()).cwe, (await tree()).parts.length], ["CWE-79", 2]);
  await press(page, "Shift+A", "Seen in testing", "Enter");
  assert.equal((await tree()).facts.status, "accepted");
  await shows(page, "#desk h1", "Hijack mailbox");
  await press(page, "r");
  await shows(page, "h1", "Nothing awaits review");
  await press(page, "u", "u", "j");
  await shows(page, "#desk h1", "Hijack mailbox");
  await press(page, "k");
  await shows(page, "#desk", /Accept.*Seen in testing.*First reviewer/s);
});

await test("of two people on one tree, the second is told and overwrites nothing", async (t) => {
  const url = `${world.reviewed}/trees/${world.guessed}`;
  const [first, second] = [await visit(t, url), await visit(t, url)];
  await press(first, "e", "Read the mail", "Enter");
  await press(second, "e", "Own the inbox", "Enter");
  await shows(second, "#toast", "Someone else changed this tree");
  await shows(second, "h1", "Read the mail");
  await press(second, "a");
  await press(first, "u");
  await shows(first, "#toast", "your edit stands");
  const tree = await stored(world.reviewed, world.guessed);
  assert.deepEqual([tree.goal.label, tree.facts.status], ["Read the mail", "accepted"]);
});

const report = JSON.stringify({
  matches: ["CVE-2019-1001", "CVE-2019-1020"].map((id, i) => ({
    vulnerability: { id, severity: "High", fix: { versions: ["2.0"], state: "fixed" } },
    artifact: { name: i ? "shop" : world.hostile, version: "1.0", type: "npm" },
  })),
});

await test("a dropped report gives the fixes, the exploited first", async (t) => {
  const page = await visit(t, `${world.full}/triage`);
  await drop(page, "grype.json", report);
  await shows(page, ".fixes [open] summary", /Upgrade shop 1.0 to 2.0.*Known exploited/s);
  await card(page, "Steal session cookie").waitFor();
  assert.match(await saved(page, "CSV"), /^1,Upgrade shop/m);
});

await test("empty pages name the command that fills them", async (t) => {
  const page = await visit(t, world.empty);
  for (const [path, command] of Object.entries({ "": "mine", trees: "mine", review: "mine", vulnerabilities: "sync", backtest: "sync", clusters: "sync" })) {
    await page.goto(`${world.empty}/${path}`);
    await shows(page, "pre", `synat ${command}`);
  }
});

await test("another site can neither read nor write", async () => {
  const page = await browser.newPage();
  await page.goto(world.elsewhere);
  const read = await page.evaluate(async ([site, body]) => {
    await fetch(`${site}/api/mine`, { method: "POST", mode: "no-cors", body }).catch(() => {});
    return fetch(`${site}/api/stats`).then(() => true, () => false);
  }, [world.empty, thread]);
  await page.close();
  assert.deepEqual([read, (await (await fetch(`${world.empty}/api/stats`)).json()).threads], [false, 0]);
});

/** Checks that a page is accessible, fits its window, and holds mined text only as text. */
async function inspect(page) {
  await page.evaluate(axe.source);
  const found = await page.evaluate(async () => ({
    violations: (await axe.run()).violations.flatMap((rule) => rule.nodes.map((node) => `${rule.id}: ${node.html.slice(0, 120)} ${node.failureSummary}`)),
    overflows: document.documentElement.scrollWidth > innerWidth,
    injected: [...document.querySelectorAll("[onerror], body script, [href^=javascript]")].map((element) => element.outerHTML),
    reordered: document.body.textContent.includes("\u202e"),
    hacked: "hacked" in window,
  }));
  assert.deepEqual({ url: page.url(), ...found }, { url: page.url(), violations: [], overflows: false, injected: [], reordered: false, hacked: false });
}

await test("a token is asked for once", async (t) => {
  const page = await visit(t, `${world.locked}/trees?q=mailbox`);
  await inspect(page);
  await page.keyboard.type(`${world.token}\n`);
  await page.click("a:text('Hijack mailbox')");
  await page.waitForURL(`**/trees/${world.guessed}`);
  await page.click("[data-do=accept]");
  await shows(page, ".heading .status", "Accepted");
});

for (const [colorScheme, viewport] of [["light", laptop], ["dark", phone]]) {
  await test(`every page passes axe and keeps mined text as text: ${colorScheme}, ${viewport.width} wide`, async (t) => {
    const page = await visit(t, world.full, viewport);
    await page.emulateMedia({ colorScheme });
    const pages = {
      "/": () => page.keyboard.press("Tab").then(() => shows(page, ":focus", "Skip to the content")),
      "/trees": () => shows(page, ".summaries", "onerror=window.hacked"),
      [`/trees/${world.attacked}`]: () => shows(page, ".reading", "<script>window.hacked=1</script>"),
      [`/review?tree=${world.sniffed}`]: () => shows(page, ".tally", "1"),
      [`/trees/${world.sniffed}`]: () => press(page, "d"),
      "/extract": () => inspect(page).then(() => paste(page, `${thread} ${world.hostile}`)).then(() => card(page, "Hijack").hover()),
      "/triage": () => inspect(page).then(() => drop(page, "grype.json", report)).then(() => shows(page, ".fixes", "onerror")),
      "/vulnerabilities?limit=5": () => shows(page, ".ranking", "CVE-"),
      "/vulnerabilities/CVE-2019-1010": () => shows(page, "section", "Escape all output").then(() => shows(page, ".reading", "onerror")),
      "/backtest": () => shows(page, ".plot", "Coverage by effort"),
      "/clusters": () => shows(page, ".plot", "Distinct vectors"),
      "/catalog/CWE-79": () => shows(page, ".prose", "onerror"),
      "/api": () => shows(page, ".operations", "/api/triage"),
      [`/trees/${encodeURIComponent("<img onerror=1>")}`]: () => shows(page, "#problem", "not in the knowledge base"),
    };
    for (const [path, ready] of Object.entries(pages)) {
      await page.goto(world.full + path);
      await ready();
      await inspect(page);
    }
  });
}

await browser.close();

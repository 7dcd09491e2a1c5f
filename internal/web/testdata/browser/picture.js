// Takes the README's picture, and times a paste. The arguments are the command that serves.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch, paste } from "./browser.js";

const folder = mkdtempSync(join(tmpdir(), "synat-"));
const [program, ...flags] = process.argv.slice(2);
const server = spawn(program, [...flags, "--addr", "127.0.0.1:0", "--db", join(folder, "synat.db")], { stdio: ["ignore", "pipe", "inherit"] });
const browser = await launch();
try {
  const [url] = String(await once(server.stdout, "data", { signal: AbortSignal.timeout(60_000) })).match(/http:\S+/);
  const page = await browser.newPage({ viewport: { width: 1366, height: 720 }, deviceScaleFactor: 1.5 });
  const times = [];
  for (let round = 0; round < 9; round++) {
    await page.goto(`${url}/extract`);
    await page.evaluate(() => {
      window.painted = new Promise((resolve) => {
        addEventListener("paste", ({ timeStamp }) => {
          document.addEventListener("shown", () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp))));
        }, true);
      });
    });
    await paste(page, readFileSync("examples/session-hijack.md", "utf8"));
    times.push(Math.round(await page.evaluate(() => window.painted)));
  }
  console.log(`From paste to painted tree: ${times[0]} ms the first time, ${times.sort((a, b) => a - b)[4]} ms at the median`);
  await page.locator(".method .method .node").first().hover();
  await page.screenshot({ path: process.env.PICTURE ?? "docs/workbench.png", animations: "disabled", clip: { x: 0, y: 0, width: 1366, height: 714 } });
} finally {
  await browser.close();
  server.kill();
  await once(server, "exit");
  rmSync(folder, { recursive: true });
}

// `deno run -A --no-check tests/bench/ui.ts`, after a build: the web UI in Chromium, on large runs.
// The runs are real, and their journals and log are then replaced in the database by made-up ones.

import { cpus } from "node:os";
import { EvidenceFile } from "../../controller/runs/evidence/files.ts";
import { openDatabase } from "../../controller/base/store/open.ts";
import { RUN_LOG } from "../../engine/runtime/evidence/protocol.ts";
import { JOURNAL_FILE } from "../../engine/journal/layout.ts";
import { openBrowser } from "../services/support/browser.ts";
import { signedIn } from "../services/support/ui.ts";
import { dataFolder, startController } from "../support/controller.ts";
import { fanOutJournal, loopJournal } from "../support/journals.ts";

const ROUNDS = 5;
const LOG_LINES = 500_000;

async function largeRuns(dataDir) {
  const ids = [];
  {
    await using server = await startController({ dataDir });
    for (const example of ["playbook", "counter"]) {
      await server.admin.post(`/examples/${example}/register`, {});
      ids.push((await server.admin.ended(await server.admin.launch(example))).id);
    }
  }
  const [fanOut, loop] = ids;
  await using db = await openDatabase({ dataDir });
  const replace = async (id, path, text) => {
    const file = new EvidenceFile(db, id, path);
    await file.truncate(0);
    await file.append(0, new TextEncoder().encode(text));
  };
  const lines = Array.from({ length: LOG_LINES }, (_, n) => `line ${n} `.padEnd(99, "-") + "\n");
  await replace(fanOut, JOURNAL_FILE, fanOutJournal(256).text());
  await replace(fanOut, RUN_LOG, lines.join(""));
  await replace(loop, JOURNAL_FILE, loopJournal(1000).text());
  return { fanOut, loop };
}

/** In the page: milliseconds from the click, or else from the navigation, until `text` is painted. */
async function untilPainted({ click, selector, text }) {
  const began = click ? performance.now() : 0;
  if (click) document.querySelector(click).click();
  const frame = () => new Promise(requestAnimationFrame);
  while (!document.querySelector(selector)?.textContent.includes(text)) await frame();
  await frame();
  return performance.now() - began;
}

await using data = await dataFolder();
const { fanOut, loop } = await largeRuns(data.dir);
await using server = await startController({ dataDir: data.dir });
await using browser = await openBrowser();
const { page } = await signedIn(browser, server, "admin");
const session = await page.context().newCDPSession(page);
await session.send("Network.enable");
await session.send("Network.setCacheDisabled", { cacheDisabled: true });
await session.send("Performance.enable", { timeDomain: "threadTicks" });

/** The processor time of the page's own thread, which other work on the machine leaves alone. */
async function busyMs() {
  const { metrics } = await session.send("Performance.getMetrics");
  return 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
}

const CASES = [
  ["Home", "/", { selector: "table", text: "counter" }],
  [
    "A 256-instance fan-out",
    `/runs/${fanOut}?task=audit`,
    { selector: ".picker", text: "item-255" },
    { click: ".picker a[href*=item-200]", selector: ".step h2", text: "item-200" },
  ],
  [
    "1,000 iterations",
    `/runs/${loop}`,
    { selector: ".picker", text: "idea 1000" },
    { click: ".picker a[href$='=500.0']", selector: ".diff", text: "new 500" },
  ],
  [
    "A 50 MB log",
    `/runs/${fanOut}?view=log`,
    { selector: ".log", text: `line ${LOG_LINES - 1} ` },
    { click: ".section button", selector: ".log", text: "line 0 " },
  ],
];

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
const shown = (values) => values.length > 0 ? `${Math.round(median(values))} ms` : "";

console.log(`${cpus().length} x ${cpus()[0].model}, median of ${ROUNDS}, with no browser cache\n`);
console.log(
  "| Page | Gzipped script | Open | Choose something | Its processor time |\n|---|---|---|---|---|",
);
for (const [title, path, opened, chosen] of CASES) {
  const [opens, choices, work] = [[], [], []];
  for (let round = 0; round < ROUNDS; round++) {
    await page.goto(server.url + path, { waitUntil: "commit" });
    opens.push(await page.evaluate(untilPainted, opened));
    if (!chosen) continue;
    const before = await busyMs();
    choices.push(await page.evaluate(untilPainted, chosen));
    work.push(await busyMs() - before);
  }
  const bytes = await page.evaluate(() =>
    performance.getEntriesByType("resource").filter(({ name }) => name.endsWith(".js"))
      .reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0)
  );
  const cells = [title, `${Math.round(bytes / 1000)} KB`, ...[opens, choices, work].map(shown)];
  console.log(`| ${cells.join(" | ")} |`);
}

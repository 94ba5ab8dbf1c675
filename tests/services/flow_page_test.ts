import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import STYLESHEET from "../../engine/views/components/styles.css" with { type: "text" };
import { fanOutJournal, HOSTILE, loopJournal } from "../support/journals.ts";
import { crucible, ROOT, scratch } from "../support/mod.ts";
import { openBrowser, overflowsSideways } from "./support/browser.ts";
import { apt, npm, sh } from "./support/install.ts";

async function draw(folder, run, out) {
  folder.write({ "run.jsonl": run.text() });
  const { code, stderr } = await crucible(["flow", "--session", "run.jsonl", "--out", out], {
    cwd: folder.dir,
  });
  assert.equal(code, 0, stderr);
  return pathToFileURL(folder.path(out)).href;
}

Deno.test("T2: a 256-instance page opens its tasks, asks for nothing and runs nothing", async () => {
  await using folder = scratch();
  await using browser = await openBrowser();
  const url = await draw(folder, fanOutJournal(256, HOSTILE), "flow.html");
  const { page, problems, requests } = await browser.visit(url, {
    width: 390,
    colorScheme: "dark",
  });
  await page.locator(".graph a", { hasText: "audit" }).click();
  const last = page.locator(":target details").last();
  await last.locator("summary").click();
  assert.match(await last.innerText(), /"n": 255[^]*grep -rn cache<script>alert\(1\)<\/script>/);
  assert.equal(await page.locator("script, a[href^=javascript]").count(), 0);
  assert.equal(await overflowsSideways(page), false);
  assert.deepEqual([problems, requests.filter((request) => !request.startsWith(url))], [[], []]);
});

Deno.test("among 1,000 iterations, a point on the chart opens its diff", async () => {
  await using folder = scratch();
  await using browser = await openBrowser();
  const { page } = await browser.visit(await draw(folder, loopJournal(1000), "flow.html"));
  await page.locator(".point circle").last().click();
  await page.locator(":target .added").waitFor();
  assert.equal((await page.locator(":target .added").innerText()).trim(), "+new 1000");
});

Deno.test("T2: Graphviz and Mermaid draw a user's text as text", async () => {
  await using folder = scratch();
  await using browser = await openBrowser();
  await apt("graphviz");
  const text = `<b>x</b> "q" a|b \\N &amp; \`y\`\nz\\`;
  const shown = `page${text.replace("\n", " ")}`;
  const { page, problems } = await browser.visit("about:blank");
  await page.addScriptTag({ path: join(await npm("mermaid@11"), "mermaid/dist/mermaid.min.js") });
  await draw(folder, fanOutJournal(2, text), "flow.dot");
  await draw(folder, fanOutJournal(2, text), "flow.mmd");
  const pictures = [
    await sh(["dot", "-Tsvg", folder.path("flow.dot")]),
    await page.evaluate(
      async (source) => (await mermaid.render("m", source)).svg,
      folder.read("flow.mmd"),
    ),
  ];
  for (const svg of pictures) {
    await page.setContent(svg);
    assert.equal(await page.locator("g.node").count(), 3);
    assert.ok((await page.locator("g.node").last().textContent()).includes(shown));
  }
  assert.deepEqual(problems, []);
});

Deno.test("the components run in a browser under a strict policy, in a small bundle", async () => {
  const from = (path) => JSON.stringify(join(ROOT, "engine", path));
  await using folder = scratch({
    "app.js": `
      import { h, render } from "preact";
      import { fold } from ${from("journal/state.ts")};
      import { buildFlow } from ${from("views/flow/mod.ts")};
      import { Graph } from ${from("views/components/graph.tsx")};
      import { RunReport } from ${from("views/components/run_report.tsx")};
      import { TaskList } from ${from("views/components/tasks.tsx")};
      const flow = buildFlow(fold(await (await fetch("/events")).json()));
      const [{ tasks }] = flow.graphs;
      render([
        h("nav", {}, h(Graph, { tasks, hrefOf: ({ name }) => "#" + name })),
        h("aside", {}, h(TaskList, { steps: tasks })),
        h(RunReport, { flow }),
      ], document.body);`,
  });
  const options = [
    "--config",
    join(ROOT, "deno.json"),
    "--platform=browser",
    "--minify",
    "--quiet",
  ];
  const script = await sh([Deno.execPath(), "bundle", ...options, folder.path("app.js")]);
  assert.ok(gzipSync(script).length < 60_000, `${gzipSync(script).length} bytes`);
  const files = {
    "/": [
      "text/html",
      '<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="/css"><script type="module" src="/js"></script>',
    ],
    "/css": ["text/css", STYLESHEET],
    "/js": ["text/javascript", script],
    "/events": ["application/json", JSON.stringify(fanOutJournal(4).events)],
  };
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    const [type, body] = files[new URL(url).pathname] ?? ["text/plain", ""];
    return new Response(body, {
      headers: { "content-type": type, "content-security-policy": "default-src 'self'" },
    });
  });
  await using browser = await openBrowser();
  const { page, problems } = await browser.visit(`http://127.0.0.1:${server.addr.port}/`);
  await page.locator("nav a", { hasText: "audit" }).click();
  assert.match(page.url(), /#audit$/);
  assert.equal(await page.locator("aside .detail:visible").count(), 0);
  await page.locator("aside summary").first().click();
  assert.match(await page.locator("aside .detail").first().innerText(), /item-3/);
  assert.deepEqual(problems, []);
});

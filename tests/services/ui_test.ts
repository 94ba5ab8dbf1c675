// The web UI in Chromium, against a real controller.

import assert from "node:assert/strict";
import { dataFolder, packOf, playbookFiles, startController } from "../support/controller.ts";
import { HOSTILE } from "../support/journals.ts";
import { scratch, until } from "../support/mod.ts";
import { openBrowser, overflowsSideways } from "./support/browser.ts";
import { signedIn } from "./support/ui.ts";
import { askingPack, AUDIT_PACK, hostilePack, loopPack } from "./support/ui_packs.ts";
import {
  assertNoScriptProblems,
  becomes,
  button,
  complete,
  link,
  press,
  region,
  shows,
} from "./support/ui_steps.ts";

const node = (page, name) => page.locator(".graph a", { hasText: name });
const runIdOf = (page) => new URL(page.url()).pathname.split("/").at(-1);

async function downloaded(page) {
  const press = page.getByText("Download", { exact: true }).click();
  return (await Promise.all([page.waitForEvent("download"), press]))[0];
}

async function settled(page) {
  await page.locator("h1").waitFor();
  await page.locator(".loading").first().waitFor({ state: "detached" });
}

function assertClean({ problems, requests }, { url }) {
  assertNoScriptProblems({ problems });
  assert.deepEqual(requests.filter((request) => new URL(request).origin !== url), []);
}

Deno.test("the web UI", async (t) => {
  await using folder = scratch();
  await using controller = await startController();
  await using browser = await openBrowser();
  const { admin, url } = controller;
  const hold = folder.path("hold");
  const visit = await signedIn(browser, controller, "ada", { admin: true });
  const { page } = visit;
  const task = region(page, "Task");
  const runs = {};
  // Each step begins where the last one ended.
  const step = async (name, body) => assert.ok(await t.step(name, body), "the rest is skipped");

  await step("an empty install runs an example in one click", async () => {
    await press(page, "Run route");
    await becomes(page, "finished");
    await shows(node(page, "accounts"), "not taken");
  });

  await step("a pack is registered, and its graph and source are shown", async () => {
    await page.goto(`${url}/register?from=upload`);
    const choose = async (files) => {
      folder.write({ "pack.tar.gz": new Uint8Array(await packOf(files)) });
      await page.getByLabel("Archive").setInputFiles(folder.path("pack.tar.gz"));
      await press(page, "Register");
    };
    await page.getByLabel("Name").fill("audit");
    await choose({ ...AUDIT_PACK, "workflow.star": "scan = (" });
    await shows(page.getByRole("alert"), "workflow.star:1");
    await choose(AUDIT_PACK);
    await shows(node(page, "audit"), "agent × n");
    await link(page, "Source").click();
    await shows(page.locator(".source"), "Audit the module.");
  });

  await step("the launch form puts errors beside their fields", async () => {
    await link(page, "Launch").click();
    const refused = async (label, message) => {
      await press(page, "Launch");
      const field = page.locator(".field", { has: page.getByLabel(label) });
      await shows(field.getByRole("alert"), message);
      await field.locator("[aria-invalid=true]:focus").waitFor();
    };
    await page.getByLabel("release").waitFor();
    await refused("release", "required");
    await page.getByLabel("release").fill("latest");
    await refused("release", "^v[0-9]+$");
    await page.getByLabel("release").fill("v7");
    await page.getByLabel("Cost ceiling").fill("99999");
    await refused("Cost ceiling", "over the cap");
  });

  await step("a run is watched as it goes", async () => {
    folder.write({ hold: "" });
    await page.getByLabel("Cost ceiling").fill("2");
    await page.getByLabel("modules").fill("a, b\n__proto__\n");
    await page.getByLabel("hold").fill(hold);
    await page.keyboard.press("Enter");
    await shows(node(page, "review"), "running");
    runs.audit = runIdOf(page);
    const { params } = await admin.get(`/runs/${runs.audit}`);
    assert.deepEqual(params, { release: "v7", modules: '["a, b","__proto__"]', hold });
    await shows(task, "reading the report");
    Deno.removeSync(hold);
    await becomes(page, "finished");
    await shows(node(page, "review"), "2 rounds");
    await shows(node(page, "audit"), "agent × 2");
    await shows(node(page, "pager"), "not taken");
  });

  await step("a task's evidence has an address, and is reached by keyboard", async () => {
    await node(page, "draft").press("Enter");
    await page.locator(".picker [aria-current=true]", { hasText: "draft" }).press("ArrowDown");
    await shows(task, "draft[round-1]");
    const tabs = {
      Transcript: "grep -rn unsafe src",
      Output: '"findings": 2',
      Inputs: "From audit",
      Diff: "+- a finding",
    };
    for (const [tab, text] of Object.entries(tabs)) {
      await link(task, tab).press("Enter");
      await shows(task, text);
    }
    await page.reload();
    await shows(task, "+- a finding");
    await shows(task, "$0.05");
    await node(page, "draft").click();
    await link(task, /^Files/).click();
    await shows(task.locator(".source"), "- a finding");
  });

  await step("a rerun says what it reuses and saves", async () => {
    await press(task, "Rerun from here");
    await shows(page.getByRole("dialog"), "saves $0.10");
    await shows(region(page, "Reused"), "audit");
    await shows(region(page, "Runs again"), "review");
    await press(page, "Rerun");
    await shows(page.locator(".page-header"), "rerun of");
    await becomes(page, "finished");
    await node(page, "scan").click();
    await shows(task, "reused from");
  });

  await step("a run is launched again, and cancelled", async () => {
    folder.write({ hold: "" });
    await link(page, "Launch again").click();
    assert.equal(await page.getByLabel("modules").inputValue(), "a, b\n__proto__");
    await press(page, "Launch");
    await shows(node(page, "review"), "running");
    await complete(page, "Cancel run");
    await becomes(page, "cancelled");
    assert.equal((await admin.get(`/runs/${runIdOf(page)}`)).status, "cancelled");
  });

  await step("a research run is steered, paused, found at home and resumed", async () => {
    await admin.upload("loop", loopPack(hold));
    runs.loop = (await admin.launch("loop", { iterations: 5 })).id;
    await page.goto(`${url}/runs/${runs.loop}`);
    await shows(region(page, "Candidate"), "Candidate 3");
    await until(() => folder.exists("hold.reached"));
    await page.getByLabel("Guidance").fill("think bigger");
    await press(page, "Send");
    await shows(page, "For the next iteration: think bigger");
    await press(page, "Pause");
    await button(page, "Resume").waitFor();
    Deno.removeSync(hold);
    await link(page, "Home").click();
    await shows(region(page, "Spend by playbook"), "audit");
    await link(region(page, "Needs a person"), /loop/).click();
    await press(page, "Resume");
    await becomes(page, "finished");
    await shows(page, "The holdout follows the judge");
    await shows(region(page, "Candidate"), "+100");
    assert.equal(await page.locator("svg:has(.point)").first().locator(".point.kept").count(), 3);
    await page.locator(".point.discarded circle").first().click();
    await shows(region(page, "Candidate"), "idea 2");
  });

  await step("an agent's request is approved", async () => {
    await admin.upload("asker", askingPack());
    await page.goto(`${url}/runs/${(await admin.launch("asker", { iterations: 2 })).id}`);
    await becomes(page, "needs approval");
    await shows(region(page, "Steer"), "more-gpus");
    await press(page, "Approve");
    await shows(region(page, "Candidate"), "Candidate 2");
  });

  await step("a long log is read a window at a time, and saved whole", async () => {
    const source = `count = command(name = "count", run = "seq 200000 >&2")
workflow(type = "playbook", tasks = [count])`;
    await admin.upload("long", playbookFiles(source));
    const { id } = await admin.ended(await admin.launch("long"));
    await page.goto(`${url}/runs/${id}?tab=log`);
    const turn = async (label, from) => {
      await press(task, label);
      return await until(async () => {
        const lines = (await task.locator(".log").textContent()).trim().split("\n").map(Number);
        return lines[0] !== from[0] && lines;
      });
    };
    const end = await turn("End", []);
    const earlier = await turn("Earlier", end);
    assert.deepEqual([end.at(-1), earlier.includes(end[0] - 1)], [200000, true]);
    const start = await turn("Start", earlier);
    assert.deepEqual([start[0], (await turn("Later", start))[0]], [1, start.at(-1) + 1]);
    const saved = Deno.readTextFileSync(await (await downloaded(page)).path());
    assert.equal(saved, Array.from({ length: 200000 }, (_, n) => `${n + 1}\n`).join(""));
  });

  await step("a schedule is made, changed and removed", async () => {
    await link(page, "Schedules").click();
    await link(page, "New schedule").click();
    await link(page, "audit").click();
    await page.getByLabel("release").fill("v8");
    await page.getByLabel("Time ceiling").fill("3h");
    await page.getByLabel("Cron").fill("daily");
    await press(page, "Save");
    await shows(page.locator(".problem"), "five fields");
    await page.getByLabel("Cron").fill("0 0 29 2 *");
    await press(page, "Save");
    await press(page, "Disable");
    await button(page, "Enable").waitFor();
    const stored = async () => (await admin.get("/schedules")).items[0].launch;
    assert.deepEqual(await stored(), { params: { release: "v8" }, max_cost: 5, max_time: "3h" });
    await link(page, "audit").click();
    await page.getByLabel("Time ceiling").clear();
    await press(page, "Save");
    await link(page, "New schedule").waitFor();
    assert.deepEqual(await stored(), { params: { release: "v8" }, max_cost: 5 });
    await link(page, "audit").click();
    await complete(page, "Remove");
    await shows(page, "No schedules");
  });

  await step("T2: what a task wrote stays text", async () => {
    await admin.upload("hostile", hostilePack(HOSTILE));
    const run = await admin.ended(await admin.launch("hostile", { params: { note: HOSTILE } }));
    const script = "<script>alert(1)</script>";
    const views = {
      "task=scan&tab=output": script,
      "task=scan&tab=log": script,
      "task=scan&tab=diff": script,
      "task=each&tab=inputs": script,
      [`task=${encodeURIComponent("each[<img src=x onerror=alert(1)>]")}`]: script,
      "view=files&file=scan/page.html": script,
      "view=files&file=scan/picture.svg": 'onload="alert(1)"',
    };
    for (const [query, text] of Object.entries(views)) {
      await page.goto(`${url}/runs/${run.id}?${query}`);
      await shows(page.locator(".split"), text);
      await shows(page.locator(".page-header"), script);
      assert.equal(await page.locator("main :is(script, img, iframe)").count(), 0);
    }
    assert.equal((await downloaded(page)).suggestedFilename(), "picture.svg");
    assertClean(visit, controller);
  });

  await step("the page's policy refuses markup made from a string", async () => {
    const { page } = await signedIn(browser, controller, "ada");
    await assert.rejects(page.evaluate(() => document.body.innerHTML = "<b>"), /TrustedHTML/);
    await page.context().close();
  });

  await step("an outsider is refused, and a team sees only its own", async () => {
    const outsider = await signedIn(browser, controller, "eve", { path: `/runs/${runs.audit}` });
    await shows(outsider.page.getByRole("alert"), /Not found|Not allowed/);
    assert.equal(await outsider.page.locator(".graph").count(), 0);
    await link(outsider.page, "Runs").first().click();
    await shows(outsider.page, "A run appears here");
    await link(outsider.page, "Home").click();
    await outsider.page.getByRole("button", { name: "Run route" }).waitFor();
    await press(outsider.page, "Sign out");
    await link(outsider.page, "Sign in").waitFor();
    assertClean(outsider, controller);
    await outsider.page.context().close();

    await admin.post("/teams", { id: "lab", members: [{ member: "user:ada", role: "owner" }] });
    await page.goto(`${url}/playbook-runs`);
    await page.getByLabel("Acting as").selectOption("lab");
    await shows(page, "No runs yet");
    await page.getByLabel("Acting as").selectOption("");
    await link(page, /hostile/).waitFor();
  });

  await step("every page fits a phone, in dark and in light", async () => {
    const options = { width: 360, colorScheme: "dark" };
    const phone = await signedIn(browser, controller, "ada", options);
    const paths = [
      ...["/", "/activity", "/playbooks", "/register", "/playbook-runs", "/schedules", "/nowhere"],
      ...["", "?tab=source", "/launch", "/schedule"].map((rest) => `/playbooks/audit${rest}`),
      ...["", "?view=time", "?view=log"].map((rest) => `/runs/${runs.audit}${rest}`),
      `/runs/${runs.loop}`,
    ];
    for (const path of paths) {
      await phone.page.goto(url + path);
      await settled(phone.page);
      assert.equal(await overflowsSideways(phone.page), false, path);
    }
    const paper = () => phone.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const dark = await paper();
    await press(phone.page, "Menu");
    await phone.page.getByLabel("Theme").selectOption("light");
    assert.notEqual(await paper(), dark);
    assertClean(phone, controller);
    assertClean(visit, controller);
  });
});

Deno.test("a run's page reconnects by itself, and counts nothing twice", async () => {
  await using folder = scratch({ hold: "" });
  await using data = await dataFolder();
  await using first = await startController({ dataDir: data.dir });
  await using browser = await openBrowser();
  await first.admin.upload("audit", AUDIT_PACK);
  const params = { release: "v1", hold: folder.path("hold") };
  const { id } = await first.admin.launch("audit", { params });
  const { page } = await signedIn(browser, first, "admin", { path: `/runs/${id}` });
  await shows(node(page, "review"), "running");
  await first[Symbol.asyncDispose]();
  await shows(page, "Reconnecting");

  const port = Number(new URL(first.url).port);
  await using second = await startController({ dataDir: data.dir, port });
  Deno.removeSync(folder.path("hold"));
  await becomes(page, "finished");
  await until(async () => await page.getByText("Reconnecting").count() === 0);
  assert.equal((await second.admin.get(`/runs/${id}`)).cost_usd, 0.25);
  await shows(page.locator(".stat", { hasText: "Spent" }), "$0.25");
});

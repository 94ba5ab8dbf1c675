// The less usual ways into and out of a run, in Chromium against a real controller.

import assert from "node:assert/strict";
import { playbookFiles, startController } from "../support/controller.ts";
import { ROOT } from "../support/files.ts";
import { gitRepo } from "../support/git.ts";
import { scratch, until } from "../support/mod.ts";
import { openBrowser } from "./support/browser.ts";
import { signedIn } from "./support/ui.ts";
import { askingPack, loopPack, noisyPack } from "./support/ui_packs.ts";
import {
  assertFitsPhone,
  assertNoScriptProblems,
  attempt,
  becomes,
  button,
  complete,
  dismiss,
  link,
  offers,
  press,
  region,
  shows,
  submit,
} from "./support/ui_steps.ts";

const PLOT_PACK = playbookFiles(
  `plot = command(name = "plot", run = "cp '${ROOT}/docs/images/ui.png' plot.png", emits_files = ["plot.png"])
workflow(type = "playbook", tasks = [plot])`,
);

Deno.test("registering, sharing and steering in the web UI", async (t) => {
  await using folder = scratch({ hold: "" });
  await using controller = await startController();
  await using browser = await openBrowser();
  const { admin, url } = controller;
  const visit = await signedIn(browser, controller, "admin", { path: "/register" });
  const { page } = visit;
  async function watch(id, pack, settings) {
    await admin.upload(id, pack);
    const run = await admin.launch(id, settings);
    await page.goto(`${url}/runs/${run.id}`);
    return run;
  }

  await t.step("a pack is registered from Git, and its run's picture is shown", async () => {
    const files = Object.entries(PLOT_PACK).map(([name, text]) => [`my packs/plot/${name}`, text]);
    await using repo = gitRepo(Object.fromEntries(files));
    const form = page.getByRole("main");
    const refused = (name) => form.locator(`[name=${name}][aria-invalid=true]`).waitFor();
    await submit(form, { "Name": "plot", "Repository": repo.dir, "Branch, tag or commit": "nope" });
    await refused("ref");
    await submit(form, { "Branch, tag or commit": "" });
    await refused("path");
    await submit(form, { Folder: "my packs/plot" });
    await shows(page, /my packs\/plot at [\da-f]{10}/);
    await link(page, "Launch").click();
    await press(page, "Launch");
    await becomes(page, "finished");
    await link(region(page, "Task"), "Files (1)").click();
    await page.waitForFunction(() => document.querySelector(".file img")?.naturalWidth > 0);
  });

  await t.step("a noisy run shows its intervals, and a holdout that does not follow", async () => {
    await watch("noisy", noisyPack(folder.path("readings")), { iterations: 3 });
    await becomes(page, "failed");
    await shows(page, "The holdout does not follow the judge");
    await shows(region(page, "Candidate").locator(".facts"), /^\+1\.\d\d? to \+2\.\d\d?$/);
    assert.equal(await page.locator(".point.kept .interval").count(), 2);
    await page.locator(".picker [aria-current=true]").first().press("ArrowDown");
    await shows(region(page, "Candidate"), "Candidate 2");
    const centre = (mark) => page.locator(mark).getAttribute("cx");
    assert.equal(await centre(".chart .chosen"), await centre(".point.discarded circle"));
  });

  await t.step("an agent's request is denied", async () => {
    const run = await watch("asker", askingPack(), { iterations: 2 });
    await becomes(page, "needs approval");
    await complete(page, "Deny", { Reason: "none are free" });
    await admin.ended(run);
    assert.match(await admin.get(`/runs/${run.id}/session`), /none are free/);
  });

  await t.step("a viewer is offered no controls, and the owner finishes early", async () => {
    const run = await watch("loop", loopPack(folder.path("hold")), { iterations: 9 });
    await shows(region(page, "Candidate"), "Candidate 3");
    await until(() => folder.exists("hold.reached"));
    await admin.put("/playbooks/loop/owner", { owner: "user:admin" });
    const viewer = await signedIn(browser, controller, "eve");
    for (const [role, labels] of [["launcher", ["Schedule", "Launch"]], ["viewer", []]]) {
      await admin.put("/playbooks/loop/shares/user:eve", { role });
      await viewer.page.goto(`${url}/playbooks/loop?tab=access`);
      await shows(viewer.page, "Only an owner sees");
      await offers(viewer.page, labels);
    }
    await admin.put(`/runs/${run.id}/shares/user:eve`, { role: "viewer" });
    await viewer.page.goto(`${url}/runs/${run.id}?view=access`);
    await shows(viewer.page, "Only an owner sees");
    await offers(viewer.page, []);
    assertNoScriptProblems(viewer);
    await viewer.page.context().close();

    await offers(page, ["Cancel run"]);
    await complete(page, "Finish early");
    await shows(page, "It finishes after this iteration");
    Deno.removeSync(folder.path("hold"));
    await becomes(page, "finished");
    await shows(region(page, "Candidate"), "Candidate 3");
    assert.equal(await page.locator("svg:has(.point)").first().locator(".point").count(), 4);
  });

  await t.step("its result is taken from the page", async () => {
    const result = region(page, "Result");
    await shows(result, "2 commits to 1 file");
    const command = await result.getByLabel("Command").inputValue();
    assert.ok(command.endsWith(`crucible adopt ${page.url().split("?")[0]}`), command);
    const download = page.waitForEvent("download");
    await link(result, "Patch").click();
    assert.match(Deno.readTextFileSync(await (await download).path()), /^\+13$/m);
    const dialog = await attempt(result, "Open a pull request", { Repository: "" });
    await dialog.locator("[name=repo][aria-invalid=true]").waitFor();
    await dismiss(dialog);
    await assertFitsPhone(page, { [new URL(page.url()).pathname]: "Git bundle" });
  });

  assertNoScriptProblems(visit);
});

Deno.test("the menus of providers and targets, and a run whose evidence has expired", async (t) => {
  // Nothing is sent to the cluster, so anything that listens will do.
  await using cluster = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(null, { status: 503 }),
  );
  await using clusters = scratch({
    "gpu/profile.toml": Deno.readTextFileSync(`${ROOT}/deploy/profile.toml`),
    "gpu/kubeconfig": JSON.stringify({
      "clusters": [{ name: "gpu", cluster: { server: `http://127.0.0.1:${cluster.addr.port}` } }],
      "contexts": [{ name: "gpu", context: { cluster: "gpu" } }],
      "current-context": "gpu",
    }),
  });
  await using controller = await startController({
    env: {
      CONTROLLER_CLUSTERS_DIR: clusters.dir,
      CONTROLLER_PLAYBOOK_EXECUTOR: "local",
      CONTROLLER_RENDER_NO_PIN: "true",
      CONTROLLER_EVIDENCE_RETENTION_DAYS: "0.000000001",
    },
  });
  await using browser = await openBrowser();
  const { admin, url } = controller;
  const visit = await signedIn(browser, controller, "admin");
  const { page } = visit;

  await t.step("a provider and a target are chosen, and are there on the next visit", async () => {
    const pack = playbookFiles(`ask = agent(name = "ask", prompt = "Go.")
workflow(type = "playbook", tasks = [ask])`);
    const manifest = pack["crucible.toml"].replace(/backend = .*\n.*\n/, 'backend = "local"\n');
    await admin.upload("ask", { ...pack, "crucible.toml": manifest });
    await admin.post("/secrets", { name: "key", kind: "inference_api_key", value: "made-up-key" });
    await admin.post("/providers", {
      ...{ id: "own", kind: "custom", protocol: "messages", endpoint: url },
      ...{ secret_name: "key", default_model: "small" },
    });
    await page.goto(`${url}/playbooks/ask/schedule`);
    const chosen = { "Provider": "own", "Model": "large", "Runs on": "gpu" };
    await submit(page.getByRole("main"), { Cron: "0 0 29 2 *", ...chosen });
    await button(page, "Disable").waitFor();
    const [{ launch }] = (await admin.get("/schedules")).items;
    assert.deepEqual(
      [launch.provider, launch.model, launch.dispatch_target],
      Object.values(chosen),
    );
    await link(page, "ask").click();
    for (const [label, value] of Object.entries(chosen)) {
      assert.equal(await page.getByLabel(label, { exact: true }).inputValue(), value);
    }
  });

  await t.step("reconciling expires a run's evidence, and its summary stays", async () => {
    await admin.upload("plot", PLOT_PACK);
    const run = await admin.ended(await admin.launch("plot"));
    await page.goto(`${url}/admin`);
    await press(page, "Reconcile now");
    await until(async () => (await admin.get(`/runs/${run.id}`)).evidence_expired);
    await page.goto(`${url}/runs/${run.id}`);
    await shows(region(page, "Summary").getByRole("row"), "plot");
    await offers(page, ["Launch again"]);
  });

  assertNoScriptProblems(visit);
});

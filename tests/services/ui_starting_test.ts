// The ways to start a run and to carry one on, and what all forms and lists share, in Chromium.

import assert from "node:assert/strict";
import { playbookFiles, startController } from "../support/controller.ts";
import { gitRepo } from "../support/git.ts";
import { openBrowser, overflowsSideways } from "./support/browser.ts";
import { signedIn } from "./support/ui.ts";
import {
  assertNoScriptProblems,
  attempt,
  becomes,
  complete,
  link,
  offers,
  press,
  region,
  rowOf,
  shows,
  submit,
} from "./support/ui_steps.ts";

const LONG = "w".repeat(60);
const PACK = playbookFiles(`params = {
    "ref": {"type": "string", "required": True, "pattern": "^v[0-9]$"},
    "depth": {"type": "int", "default": 1, "max": 5},
}
workflow(type = "playbook", tasks = [command(name = "a", run = "echo $CRUCIBLE_INPUTS | grep -q v2")])`);

Deno.test("starting and carrying on in the web UI", async (t) => {
  await using controller = await startController({
    env: { CONTROLLER_AUTORESEARCH: "true", CONTROLLER_MAX_SCOPES_PER_DAY: "0" },
  });
  await using browser = await openBrowser();
  const { admin, url } = controller;
  await admin.upload(LONG, PACK);
  const visit = await browser.visit(`${url}/playbooks/${LONG}/launch`, { width: 1280 });
  const { page } = visit;
  const main = page.getByRole("main");
  let failed;

  await t.step("a sign-in link returns to the page that was asked for", async () => {
    await page.locator(".door").waitFor();
    await page.waitForTimeout(500);
    await page.goto((await admin.post("/sign-in-links", { login: "admin", existing: true })).url);
    await press(page, "Sign in");
    await shows(page, "Cost ceiling");
    assert.equal(page.url(), `${url}/playbooks/${LONG}/launch`);
  });

  await t.step("a form marks every wrong field, keeps what was typed, and trims it", async () => {
    await submit(main, { "ref": "next", "depth": 9, "Cost ceiling": 900, "Time ceiling": "soon" });
    const wrong = main.locator("[aria-invalid=true]");
    await wrong.first().waitFor();
    const values = await wrong.evaluateAll((all) => all.map(({ value }) => value));
    assert.deepEqual(values, ["next", "9", "900", "soon"]);
    await submit(main, { "ref": " v1 ", "depth": 2, "Cost ceiling": 1, "Time ceiling": "5m " });
    await becomes(page, "failed");
    failed = page.url();
  });

  await t.step("a rerun takes another parameter, and inherits the rest", async () => {
    await attempt(page, "Rerun what did not pass", { ref: "v2" });
    await becomes(page, "finished");
    assert.deepEqual((await admin.get("/runs")).items[0].params, { ref: "v2", depth: "2" });
  });

  await t.step(
    "a one-shot is made and cancelled, and a schedule shows its zone's time",
    async () => {
      await page.goto(`${url}/playbooks/${LONG}/schedule?kind=once`);
      await submit(main, { At: "2999-01-02T03:04", ref: "v2" });
      await shows(region(page, "One-shots"), "2 Jan 2999, 03:04");
      await press(region(page, "One-shots"), "Cancel");
      await shows(region(page, "One-shots"), "canceled");
      await page.goto(`${url}/playbooks/${LONG}/schedule`);
      await submit(main, {
        "Cron": "30 9 29 2 *",
        "Time zone": "America/Argentina/Buenos_Aires",
        "ref": "v2",
      });
      await shows(rowOf(page, "Buenos_Aires"), /29 Feb \d+, 09:30/);
    },
  );

  await t.step("a webhook shows its secret once, and then what it is sent", async () => {
    await page.goto(`${url}/playbooks/${LONG}/schedule?kind=webhook`);
    await submit(main, { "Proof": "path_token", "ref, from the delivery": "body." });
    await main.locator('[name="derive.ref"][aria-invalid=true]').waitFor();
    await submit(main, { "ref, from the delivery": "body.tag" });
    const address = await page.getByLabel("Address").inputValue();
    await press(page, "Done");
    await (await fetch(address, { method: "POST", body: '{"tag": "v2"}' })).body.cancel();
    await shows(region(page, "Deliveries"), "launched");
    assert.ok(!(await page.content()).includes(address.split("/").at(-1)));
    await submit(main, { "Launches an hour": 3 });
    await shows(page, "The webhook is saved");
    const [{ rules }] = (await admin.get("/webhooks")).items;
    assert.partialDeepStrictEqual(rules, { max_launches_per_hour: 3, derive: { ref: "body.tag" } });
  });

  await t.step("a dialog with no form is closed on a phone", async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    await press(page, "Body");
    await shows(page.getByRole("dialog"), '"tag"');
    await press(page.getByRole("dialog"), "Close");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await page.setViewportSize({ width: 1280, height: 800 });
  });

  await t.step("a repository is optimised, and its loop continued", async () => {
    await using repo = gitRepo({
      "value.sh": "10\n",
      "bench.sh": `echo '{"valid": true, "score":' $(cat value.sh) }`,
    });
    await page.goto(`${url}/playbooks`);
    await link(page, "Optimise a repository").click();
    await page.getByText("More choices").click();
    await submit(main, {
      ...{ "Repository": `file://${repo.dir}`, "Goal": "Raise it", "Iterations": 1 },
      ...{ "Benchmark command": "sh bench.sh", "Test command": "true", "Better is": "higher" },
      "Only these may change": "value.sh",
      "A command in place of the agent": "echo $(($(cat value.sh) + 1)) >value.sh",
    });
    await shows(region(page, "Result"), "1 commit to 1 file");
    await attempt(page, "Continue", { Iterations: 1 });
    await shows(page, "continues");
    await shows(region(page, "Result"), "2 commits to 1 file");
    await shows(page, "20% better");
  });

  await t.step("a goal is edited and deleted", async () => {
    const goal = { title: LONG, body: "Faster", affected_repos: [`${LONG.slice(30)}/${LONG}`] };
    const { key } = await admin.post("/scenarios", goal);
    await admin.post("/scenarios", goal);
    await page.goto(`${url}/issues/${encodeURIComponent(key)}`);
    await complete(page, "Edit", { Goal: "Much faster" });
    await shows(main, "Much faster");
    await complete(page, "Delete");
    assert.equal((await admin.get("/issues")).items.length, 1);
  });

  await t.step("a member is not offered the schedule that would be refused", async () => {
    const member = await signedIn(browser, controller, LONG);
    await admin.post("/teams", {
      id: LONG,
      members: [{ member: "user:admin", role: "owner" }, { member: `user:${LONG}` }],
    });
    await admin.put(`/playbooks/${LONG}/owner`, { owner: `team:${LONG}` });
    await member.page.goto(`${url}/playbooks/${LONG}?tab=schedules`);
    await shows(member.page, "Buenos_Aires");
    await offers(member.page, ["Update", "Launch"]);
    assert.equal(await member.page.getByRole("main").getByRole("button").count(), 0);
    await member.page.context().close();
  });

  await t.step("a name of 60 letters pushes nothing off the screen", async () => {
    const owner = `team:${LONG}`;
    await admin.post("/secrets", { name: LONG, value: "made-up", owner });
    const lists =
      "playbook-runs playbooks schedules schedules/new activity secrets teams people audit issues";
    const pages = ["", ...lists.split(" "), `playbooks/${LONG}`, `teams/${LONG}`].map((it) =>
      `${url}/${it}`
    );
    const cut = [];
    for (const address of [...pages, failed]) {
      await page.goto(address);
      await shows(main, LONG);
      const hidden = await page.locator(".table-frame")
        .evaluateAll((all) => Math.max(0, ...all.map((it) => it.scrollWidth - it.clientWidth)));
      if (hidden > 0 || await overflowsSideways(page)) cut.push(`${address} ${hidden}`);
    }
    assert.deepEqual(cut, []);
  });

  assertNoScriptProblems(visit);
});

// The issue pipeline in Chromium, against a real controller, the loopback GitHub and a scripted agent.

import assert from "node:assert/strict";
import { issuePath, issueWhen, REPO, startPipeline } from "../support/pipeline.ts";
import { DRAFT } from "../support/scope_agent.ts";
import { openBrowser } from "./support/browser.ts";
import { signedIn } from "./support/ui.ts";
import {
  assertFitsPhone,
  assertNoScriptProblems,
  attempt,
  becomes,
  button,
  complete,
  offers,
  press,
  region,
  rowOf,
  shows,
  submit,
} from "./support/ui_steps.ts";

const TITLE = `Raise <img src=x onerror="alert(1)"> the value`;
const MEASURE = `# <script>alert(1)</script> \u202e reversed\n${DRAFT["draft/measure.sh"]}`;

Deno.test("the pages of the issue pipeline", async (t) => {
  await using controller = await startPipeline({ files: { "draft/measure.sh": MEASURE } });
  await using browser = await openBrowser();
  const { admin, forge, agent } = controller;
  const visit = await signedIn(browser, controller, "admin", { path: "/issues" });
  const { page } = visit;
  const open = (path, on = page) => on.goto(controller.url + path);
  let issue, tidy;

  await t.step(
    "with the autopilot off, an issue arrives and is bumped, parked and unparked",
    async () => {
      await shows(page, "No issues yet");
      await press(page, "Turn off");
      await shows(page, "Nothing is ranked");
      tidy = forge.addIssue(REPO, { title: "Tidy the docs" }).name;
      await page.getByRole("link", { name: "Tidy the docs" }).click();
      await complete(page, "Set priority", { Priority: 7 });
      await complete(page, "Park", { Why: "not this week" });
      await becomes(page, "parked");
      await open("/inbox");
      await press(rowOf(page, "not this week"), "Unpark");
      await shows(page, "Nothing is parked");
      const { priority, status: now, turns } = await admin.get(issuePath(tidy));
      assert.deepEqual([priority, now, turns], [7, "new", []]);
    },
  );

  await t.step(
    "a typed-in goal gets a pack, which the home page asks to have approved",
    async () => {
      await open("/issues");
      const goal = { Title: TITLE, Goal: "Make value.txt larger.", Repositories: "app" };
      const dialog = await attempt(page, "New goal", goal);
      await dialog.locator("[name=affected_repos][aria-invalid=true]").waitFor();
      await submit(dialog, { Repositories: REPO });
      await page.waitForURL(/scenario/);
      issue = await issueWhen(
        admin,
        decodeURIComponent(page.url().split("/").pop()),
        "awaiting-approval",
      );
      await becomes(page, "awaiting approval");
      await open("/");
      await page.getByRole("link", { name: TITLE }).click();
      await shows(page, issue.scope.pack_digest);
      const script = page.getByRole("region", { name: "measure.sh" });
      await shows(script, "# <script>alert(1)</script> U+202E reversed");
      assert.doesNotMatch(await region(page, "Checks").textContent(), /v1:/);
    },
  );

  await t.step("an outsider cannot see it, and an operator cannot approve it", async () => {
    const guest = await signedIn(browser, controller, "ada", {
      path: new URL(page.url()).pathname,
    });
    await shows(guest.page.getByRole("alert"), "Not found");
    await admin.put("/teams/platform-operators/members/user:ada", {});
    await guest.page.reload();
    await shows(guest.page, "You may read this pack, but not approve it");
    await offers(guest.page, ["Reject"]);
    assertNoScriptProblems(guest);
    await guest.page.close();
  });

  await t.step(
    "a pack that is replaced while it is being read is not approved unseen",
    async () => {
      const read = issue.scope.pack_digest;
      Deno.writeTextFileSync(agent.path("draft/measure.sh"), `# second\n${MEASURE}`);
      await admin.post(issuePath(issue.key, "scope"));
      issue = await issueWhen(admin, issue.key, "awaiting-approval");
      assert.notEqual(issue.scope.pack_digest, read);
      await page.getByRole("button", { name: "Show the new one" }).waitFor();
      await shows(page, read);
      assert.equal(await page.getByRole("button", { name: "Approve" }).count(), 0);
      await press(page, "Show the new one");
      await shows(page, issue.scope.pack_digest);
    },
  );

  await t.step(
    "approving runs that pack within the chosen ceiling, and it can run again",
    async () => {
      await complete(page, "Approve", { "Cost ceiling, in dollars": 3 });
      const { runs: [run], pull_requests } = await issueWhen(admin, issue.key, "pr-open");
      assert.deepEqual([run.pack_digest, run.max_cost], [issue.scope.pack_digest, 3]);
      await shows(page.getByRole("region", { name: "About" }), pull_requests[0]);
      await shows(page, "approved by admin");
      await complete(page, "Run again", { Why: "once more" });
      await shows(page.getByRole("region", { name: "History" }), "once more");
      const again = await issueWhen(admin, issue.key, ({ runs }) => runs[1] && runs[0].ended_at);
      assert.equal(again.runs[0].max_cost, 3);
    },
  );

  await t.step("a turn shows its checks and its transcript", async () => {
    await open("/turns");
    await page.getByRole("link", { name: "Drafting a pack" }).first().click();
    await shows(page.getByRole("region", { name: "Checks" }), "validate");
    await shows(page.getByRole("region", { name: "Transcript" }), "verdict");
  });

  await t.step("an issue is ranked and drafted on request, and its pack is rejected", async () => {
    await open(issuePath(tidy));
    await press(page, "Rank now");
    await button(page, "Rank again").waitFor();
    await complete(page, "Draft a pack");
    await issueWhen(admin, tidy, "awaiting-approval");
    await page.getByRole("link", { name: "Review the pack" }).click();
    await complete(page, "Reject", { Why: "it measures nothing" });
    await becomes(page, "parked");
    await offers(page, []);
    assert.match((await admin.get(issuePath(tidy))).reason, /it measures nothing/);
  });

  await t.step("the autopilot gets a cap, and is turned on again", async () => {
    await open("/issues");
    const dialog = await attempt(page, "Change the cap", { "Packs to draft in a UTC day": -1 });
    await dialog.locator("[aria-invalid=true]").waitFor();
    await submit(dialog, { "Packs to draft in a UTC day": 9 });
    await shows(region(page, "Autopilot"), / of 9$/);
    await complete(page, "Turn on");
    await shows(page, "New issues are ranked");
    const { enabled, max_scopes_per_day } = await admin.get("/autopilot");
    assert.deepEqual([enabled, max_scopes_per_day], [true, 9]);
  });

  await t.step("each page fits a phone", () =>
    assertFitsPhone(page, {
      "/issues": TITLE,
      [issuePath(issue.key)]: "once more",
      [`/approvals/${encodeURIComponent(issue.key)}`]: "Approved by admin",
      [`/turns/${issue.turns[0].id}`]: "validate",
      "/repos": REPO,
    }));

  await t.step("a repository is changed, paused, dropped and watched again", async () => {
    await page.getByRole("link", { name: REPO }).click();
    await complete(page, "Edit", { "Only issues labelled": "perf", "Open pull requests in": "" });
    await Promise.all([shows(page, "Unparked 0 issues"), complete(page, "Retry failures")]);
    assert.equal((await admin.get(issuePath(tidy))).status, "parked");
    await press(page, "Pause");
    await becomes(page, "paused");
    const [{ label, pr_repo }] = (await admin.get("/repos")).items;
    assert.deepEqual([label, pr_repo], ["perf", null]);
    await complete(page, "Stop watching");
    await shows(page, "No repository is watched");
    await complete(page, "Watch a repository", { Repository: REPO });
    await shows(rowOf(page, REPO), "watched");
  });

  assertNoScriptProblems(visit);
});

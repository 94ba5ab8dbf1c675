// People, teams, keys, policy and the audit log, in Chromium against a real controller.

import assert from "node:assert/strict";
import { startController } from "../support/controller.ts";
import { openBrowser } from "./support/browser.ts";
import { signedIn } from "./support/ui.ts";
import {
  assertFitsPhone,
  assertNoScriptProblems,
  attempt,
  complete,
  dismiss,
  offers,
  press,
  rowOf,
  shows,
  submit,
} from "./support/ui_steps.ts";

const MARKUP = `<b onmouseover="alert(1)">Lab</b> é`;
const NO_NEW_TEAMS = `
@id("no-new-teams")
@reason("ask the help desk")
forbid (principal is Person, action == Action::"team:create", resource)
unless { principal.platform_admin };
`;

Deno.test("the pages for people, teams, keys and policy", async (t) => {
  await using controller = await startController();
  await using browser = await openBrowser();
  const visit = await signedIn(browser, controller, "admin", { path: "/people" });
  const { page } = visit;
  const open = (path, on = page) => on.goto(controller.url + path);
  let guest;

  await t.step("an invitation's link signs its holder in", async () => {
    const dialog = await attempt(page, "Invite", { Login: "Ada " });
    const link = await dialog.getByRole("textbox", { name: "Sign-in link" }).inputValue();
    await press(dialog, "Done");
    await shows(rowOf(page, "ada"), "invited");
    guest = await browser.visit(link);
    await press(guest.page, "Sign in");
    await guest.page.getByRole("button", { name: "Sign out" }).waitFor();
  });
  const ada = guest.page;

  await t.step("a team gets a ceiling, and members of each kind", async () => {
    await controller.admin.post("/teams", {
      id: "interns",
      members: [{ member: "user:grace", role: "owner" }],
      expected: true,
    });
    await open("/teams");
    await complete(page, "New team", { Id: "lab", Name: MARKUP });
    await page.getByRole("heading", { name: MARKUP }).waitFor();
    await complete(page, "Set the ceiling", { "Dollars a day": 20 });
    await shows(page, "of $20.00 a day");
    await complete(page, "Add a member", { Who: "group", Group: "/Eng/ML" });
    await shows(page, "Everyone in the group /Eng/ML");
    const dialog = await attempt(page, "Add a member", { Who: "team", Team: "lab" });
    await dialog.getByRole("alert").waitFor();
    await submit(dialog, { Team: "interns", Role: "maintainer" });
    await shows(page, "grace (maintainer here)");
    await complete(rowOf(page, "/Eng/ML"), "Remove");
    const { members } = await controller.admin.get("/teams/lab");
    assert.deepEqual(members.map(({ member }) => member).sort(), ["team:interns", "user:admin"]);
  });

  await t.step("an outsider finds nothing, and is told the rule that refuses her", async () => {
    const inLab = { "x-crucible-act-as": "team:lab" };
    const admin = await controller.signIn("admin");
    const secret = await admin.post("/secrets", { name: "lab-token", value: "made-up" }, inLab);
    for (const path of ["/teams/lab", `/secrets/${secret.id}`, "/policy/default"]) {
      await open(path, ada);
      await shows(ada.getByRole("alert"), "Not found");
      assert.doesNotMatch(await ada.content(), /lab-token|grace/);
    }
    await open("/teams/lab/secrets", ada);
    await shows(ada, "You are not in this team");
    await open("/admin", ada);
    await shows(ada.getByRole("region", { name: "Clusters" }), "(rule: administration)");
    const asAda = await controller.signIn("ada");
    for (const id of [secret.id, "no-such-secret"]) {
      assert.deepEqual(await asAda.get(`/permissions?type=secret&id=${id}`), { verbs: [] });
    }
    assert.equal(await ada.getByRole("link", { name: "Policy" }).count(), 0);
  });

  await t.step("a member reaches the team's view, and may do what her role allows", async () => {
    await complete(page, "Add a member", { Login: "ada" });
    await open("/teams/lab/secrets", ada);
    await ada.getByRole("link", { name: "lab-token" }).click();
    assert.equal(await ada.getByLabel("Acting as").inputValue(), "lab");
    await shows(ada, "Only an owner sees and changes who it is shared with");
    await offers(ada, []);
    await complete(rowOf(page.getByRole("region", { name: "Members" }), "ada"), "Change role", {
      Role: "maintainer",
    });
    await shows(rowOf(page.getByRole("region", { name: "Members" }), "ada"), "maintainer");
    await ada.reload();
    await offers(ada, ["Rotate", "Edit"]);
    await complete(ada, "Rotate", { Value: "another-value" });
    await shows(ada, "Rotated to version 2");
    await ada.getByLabel("Acting as").selectOption("");
  });

  await t.step("a key is shown once, works, and stops when it is revoked", async () => {
    await open("/keys", ada);
    const dialog = await attempt(ada, "New key", { "What it is for": MARKUP });
    const token = await dialog.getByRole("textbox", { name: "API key" }).inputValue();
    await ada.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await press(dialog, "Copy");
    await shows(dialog, "Copied.");
    assert.equal(await ada.evaluate(() => navigator.clipboard.readText()), token);
    await dismiss(dialog);
    assert.equal((await controller.as(token).get("/whoami")).actor, "user:ada");
    await complete(rowOf(ada, MARKUP), "Revoke");
    await shows(ada, "revoked");
    assert.equal((await controller.as(token).call("GET", "/whoami")).status, 401);
    assert.ok(!(await ada.content()).includes(token));
  });

  await t.step("a mistake in the policy is located, and the draft outlives a reload", async () => {
    await open("/policy");
    await page.getByRole("link", { name: "Edit the rules" }).click();
    const rules = page.getByRole("textbox", { name: "Rules" });
    const faulty = await rules.inputValue() + NO_NEW_TEAMS.replace("platform_admin", "admin");
    const line = faulty.trimEnd().split("\n").length;
    await rules.fill(faulty);
    await page.reload();
    await shows(page, `Line ${line}:`);
    await press(page, `Go to line ${line}`);
    assert.equal(await page.locator(".faulty").textContent(), "unless { principal.admin };");
    await page.keyboard.type("unless { principal.platform_admin };");
    await shows(page, "These rules are valid");
  });

  await t.step("the mended policy is stored and activated, and its rule refuses", async () => {
    await complete(page, "Store", { "What this set is for": "No new teams" });
    const changes = page.getByRole("region", { name: "Against the rules in force" });
    assert.equal(await changes.locator("dl").textContent(), "Addsno-new-teams");
    await complete(page, "Activate");
    await page.getByText("in force", { exact: true }).waitFor();
    await open("/teams", ada);
    const dialog = await attempt(ada, "New team", { Id: "mine" });
    await shows(dialog, "ask the help desk (rule: no-new-teams)");
  });

  await t.step("the audit log is filtered by its address", async () => {
    await open("/audit?outcome=denied");
    await submit(page.getByRole("main"), { Who: "ada", Action: "team:create" });
    await page.waitForURL(/actor=user%3Aada/);
    await page.reload();
    await shows(rowOf(page, "team:create"), "rule: no-new-teams");
    assert.equal(await page.locator("tbody tr").count(), 1);
    await open("/audit?action=team:set-ceiling");
    await press(page, "Details");
    await shows(page.getByRole("dialog"), '"daily_ceiling_usd": 20');
  });

  await t.step("a team is renamed, and deleted only once it owns nothing", async () => {
    await open("/teams/lab");
    await shows(await attempt(page, "Delete"), "secret");
    await controller.admin.post("/teams", { id: "spare" });
    await open("/teams/spare");
    await complete(page, "Rename", { Name: "Left over" });
    await page.getByRole("heading", { name: "Left over" }).waitFor();
    await complete(page, "Delete");
    await rowOf(page, "interns").waitFor();
    assert.equal((await controller.admin.call("GET", "/teams/spare")).status, 404);
  });

  await t.step("removing someone signs them out", async () => {
    await open("/people");
    await complete(rowOf(page, "ada"), "Remove");
    await shows(rowOf(page, "ada"), "removed");
    await ada.reload();
    await ada.getByRole("link", { name: "Sign in" }).waitFor();
  });

  await t.step("each page fits a phone", () =>
    assertFitsPhone(page, {
      "/people": "removed",
      "/teams": "interns",
      "/teams/lab": "team:create",
      "/keys": "revoked",
      "/policy?tab=schema": "entity",
      "/policy/new": "permit",
      "/audit": "user:delete",
    }));

  [visit, guest].forEach(assertNoScriptProblems);
});

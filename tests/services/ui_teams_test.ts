// Two teams that serve themselves, in Chromium against a real controller.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { confinedPack, packWith } from "../controller/catalog/secrets/support.ts";
import { packOf, startController } from "../support/controller.ts";
import { until } from "../support/mod.ts";
import { openBrowser } from "./support/browser.ts";
import { signedIn } from "./support/ui.ts";
import {
  assertFitsPhone,
  assertNoScriptProblems,
  attempt,
  becomes,
  button,
  complete,
  dismiss,
  link,
  press,
  region,
  rowOf,
  shows,
  submit,
} from "./support/ui_steps.ts";

const TOKEN = '[[secret]]\nname = "deploy-token"';
const WRITE = 'a = command(name = "a", run = "echo token=$DEPLOY_TOKEN >.npmrc")';
const archive = async (files) => ({
  ...{ name: "pack.tar.gz", mimeType: "application/gzip" },
  buffer: Buffer.from(await packOf(files)),
});

Deno.test("teams serve themselves in the browser", async (t) => {
  await using controller = await startController();
  await using browser = await openBrowser();
  const api = controller.admin;
  const visits = [];
  for (const login of ["admin", "ada", "bob", "cy"]) {
    visits.push(await signedIn(browser, controller, login));
  }
  const [admin, ada, bob, cy] = visits.map(({ page }) => page);
  const open = (page, path) => page.goto(controller.url + path);
  const members = (roles) =>
    Object.entries(roles).map(([login, role]) => ({ member: `user:${login}`, role }));
  await api.post("/teams", {
    ...{ id: "red", members: members({ ada: "owner", bob: "maintainer", cy: "member" }) },
  });
  await api.post("/teams", { id: "blue", members: members({ cy: "owner", ada: "maintainer" }) });

  await t.step("a member registers the team's pack, and a taken name is refused", async () => {
    const fields = { Name: "release", Archive: await archive(confinedPack(TOKEN, WRITE)) };
    await open(cy, "/register?from=upload");
    await submit(cy.getByRole("main"), { ...fields, Owner: "team:red" });
    await shows(cy, "is not bound");
    await open(bob, "/register?from=upload");
    await submit(bob.getByRole("main"), fields);
    await shows(bob, 'There is already a playbook "release"');
  });

  await t.step("a member's own binding says so, and no other team's secret is chosen", async () => {
    const asCy = await controller.signIn("cy");
    await asCy.post("/secrets", { name: "deploy-token", value: "blues-token", owner: "team:blue" });
    await link(cy, "Bind it").click();
    await press(cy, "Use a stored secret");
    assert.equal(await cy.getByRole("dialog").getByLabel("Secret").inputValue(), "");
    await shows(cy.getByRole("dialog"), "only your own launches");
    await dismiss(cy.getByRole("dialog"));
    await complete(cy, "Store and bind", { Value: "cys-own-token" });
    await shows(cy, "only for your own launches");
  });

  await t.step(
    "what a maintainer stores and binds is the team's, and is shown masked",
    async () => {
      await open(bob, "/playbooks/release?tab=secrets");
      await complete(bob, "Store and bind", { Value: "reds-token" });
      await api.delete("/teams/red/members/user:bob");
      await open(ada, "/playbooks/release?tab=secrets");
      await shows(rowOf(region(ada, "Bindings"), "of team red"), "every launch");
      await complete(rowOf(region(ada, "Bindings"), "only launches by cy"), "Unbind");
      await link(ada, "Launch it").click();
      await press(ada, "Launch");
      await becomes(ada, "finished");
      await open(ada, `${new URL(ada.url()).pathname}?task=a`);
      await link(ada, "Diff").click();
      await shows(ada, "token=***");
      assert.doesNotMatch(await ada.content(), /reds-token/);
    },
  );

  await t.step("a double click ends one share, and an expired one is marked", async () => {
    const share = (login, body) => api.put(`/playbooks/release/shares/user:${login}`, body);
    const expires_at = new Date(Date.now() + 2000).toISOString();
    await share("bob", { expires_at });
    await share("admin");
    await until(() => Date.now() > Date.parse(expires_at));
    await open(ada, "/playbooks/release?tab=access");
    await shows(rowOf(ada, "bob"), "expired");
    const { x, y } = await button(rowOf(ada, "admin"), "Stop sharing").boundingBox();
    await ada.mouse.move(x + 5, y + 5);
    for (const clickCount of [1, 2]) {
      await ada.mouse.down({ clickCount });
      await ada.mouse.up({ clickCount });
      await rowOf(ada, "admin").waitFor({ state: "detached" });
    }
    await ada.reload();
    await shows(rowOf(ada, "bob"), "expired");
  });

  await t.step("the transfer dialog says what moves and what ends", async () => {
    const dialog = await attempt(ada, "Transfer", { Team: "blue" });
    await shows(dialog.getByRole("list", { name: "Goes with it" }), "1 run");
    await shows(dialog.getByRole("list", { name: "Ends" }), "The binding of deploy-token");
    await submit(dialog);
    await shows(rowOf(ada, "release"), "team blue");
    await open(cy, "/playbooks/release");
    await shows(cy, "is not bound");
    assert.deepEqual((await api.get("/audit?outcome=denied")).items, []);
  });

  await t.step("an update that leaves confinement waits for an administrator", async () => {
    await link(cy, "Update").click();
    await submit(cy.getByRole("main"), { Archive: await archive(packWith("")) });
    await link(cy, "See its exposure").click();
    await shows(cy, "cannot be launched");
    assert.equal(await button(cy, "Approve").count(), 0);
    await open(admin, "/playbooks");
    await link(admin, "awaits approval").click();
    await press(admin, "Approve");
    await shows(admin.getByRole("dialog"), "backend is command");
    await submit(admin.getByRole("dialog"));
    await shows(admin, "was approved by admin");
    await open(cy, "/playbooks/release/launch");
    await press(cy, "Launch");
    await becomes(cy, "finished");
  });

  await t.step("people and members are never replaced unasked", async () => {
    await open(cy, "/teams/blue");
    const adding = await attempt(cy, "Add a member", { Login: "ada" });
    await shows(adding, "in the team already, as maintainer");
    await submit(adding, { Login: "adda" });
    await shows(adding, "There is no user:adda");

    await open(admin, "/people");
    const inviting = await attempt(admin, "Invite", { Login: "Ada" });
    await shows(inviting, "already exists");
    await dismiss(inviting);
    const removing = await attempt(rowOf(admin, "ada"), "Remove");
    await shows(removing, "the only owner of red");
    await submit(removing, { Successor: "bob" });
    const back = await attempt(rowOf(admin, "ada"), "Reinstate");
    await back.getByRole("textbox", { name: "Sign-in link" }).waitFor();
  });

  await t.step("setting a default does not replace one", async () => {
    await api.post("/providers", { id: "house", kind: "anthropic", default_model: "m" });
    await open(admin, "/providers");
    await complete(admin, "Set a default");
    await shows(await attempt(admin, "Set a default"), "is house already");
  });

  await t.step("the new pages fit a phone", () =>
    assertFitsPhone(cy, {
      "/playbooks/release?tab=exposure": "host_commands",
      "/playbooks/release?tab=secrets": "Nothing that you control",
      "/register": "Owner",
    }));

  visits.forEach(assertNoScriptProblems);
});

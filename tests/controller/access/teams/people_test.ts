import assert from "node:assert/strict";
import { client, redeem } from "../../../support/controller.ts";
import { assertRefused } from "../../catalog/secrets/support.ts";
import { startInProcess } from "./support.ts";

Deno.test("invitations and memberships hold no surprises", async (t) => {
  await using server = await startInProcess();
  const { admin, signIn } = server;
  const invite = (body) => admin.call("POST", "/sign-in-links", body);
  const [ada, bob] = [await signIn("ada"), await signIn("bob")];
  await ada.post("/teams", { id: "lab" });
  const roles = async () =>
    (await admin.get("/teams/lab")).members.map(({ member, role }) => `${member} ${role}`);

  await t.step("an invitation is never a link to someone who exists", async () => {
    await assertRefused(invite({ login: "Ada" }), 409, /^ada already exists/);
    await assertRefused(invite({ login: "ada", admin: true }), 409, /already exists/);
    assert.equal((await ada.get("/whoami")).admin, false);
  });

  await t.step("a new link ends the earlier ones", async () => {
    const first = await invite({ login: "cy" });
    const second = await invite({ login: "cy", existing: true });
    assert.equal(await redeem(first.body.url), undefined);
    const cy = client(server.url, { cookie: await redeem(second.body.url) });
    assert.equal((await cy.get("/whoami")).login, "cy");
  });

  await t.step("someone who was removed comes back only by being reinstated", async () => {
    await admin.delete("/users/cy");
    await assertRefused(invite({ login: "cy", existing: true }), 409, /cy was removed/);
    assert.equal((await invite({ login: "cy", reinstate: true })).status, 201);
    const { items } = await admin.get("/audit?resource_id=cy&operation=create_sign_in_link");
    assert.deepEqual(items.map(({ note }) => note), [
      "reinstated cy",
      "made a new link for cy",
      "invited cy",
    ]);
  });

  await t.step("adding a member demotes nobody, and takes no mistyped login", async () => {
    const add = (login, body) => ada.call("PUT", `/teams/lab/members/user:${login}`, body);
    await add("bob", { role: "owner" });
    await add("bob");
    await assertRefused(add("bob", { role: "member", replace: false }), 409, /already, as owner/);
    await assertRefused(add("bbo"), 422, /there is no user:bbo/);
    const team = { id: "other", members: [{ member: "user:bbo" }] };
    await assertRefused(ada.call("POST", "/teams", team), 422, /there is no user:bbo/);
    await add("di", { expected: true });
    await add("bob", { role: "member" });
    assert.deepEqual(await roles(), ["user:ada owner", "user:bob member", "user:di member"]);
  });

  await t.step("no change leaves a team without a person who owns it", async () => {
    await ada.post("/teams", { id: "outer", members: [{ member: "team:lab", role: "owner" }] });
    const members = [{ member: "user:di", role: "owner" }];
    await assertRefused(ada.call("PUT", "/teams/lab/members", { members }), 409, /no owner/);
    await assertRefused(ada.call("DELETE", "/teams/lab"), 409, /leave team:outer no owner/);
    await assertRefused(admin.call("DELETE", "/users/ada"), 409, /only owner of lab, outer/);
    await assertRefused(admin.call("DELETE", "/users/ada?successor=ada"), 422, /no user:ada/);
    await admin.delete("/users/ada?successor=bob");
    assert.deepEqual(await roles(), ["user:bob owner", "user:di member"]);
    await bob.delete("/teams/outer");
  });
  assert.deepEqual(server.errors, []);
});

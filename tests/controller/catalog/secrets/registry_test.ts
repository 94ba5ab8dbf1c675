import assert from "node:assert/strict";
import { ApiError } from "../../../../controller/base/errors.ts";
import { unlessPostponed } from "../../../../controller/dispatch/reconciler/postpone.ts";
import { sql } from "../../../../controller/base/store/sql.ts";
import { startInProcess } from "../../access/teams/support.ts";
import { assertRefused, packWith, suppliesOf, tryLaunch } from "./support.ts";

const NEEDS_TOKEN = '[[secret]]\nname = "token"';

Deno.test("secrets and their bindings", async (t) => {
  await using server = await startInProcess();
  const { admin, db } = server;
  const [ada, bob] = [await server.signIn("ada"), await server.signIn("bob")];
  const members = [{ member: "user:ada", role: "owner" }, { member: "user:bob" }];
  await admin.post("/teams", { id: "lab", members });
  for (const id of ["shared", "offered", "teams"]) await admin.offer(id, packWith(NEEDS_TOKEN));
  await admin.put("/playbooks/teams/owner", { owner: "team:lab" });

  const store = (who, name, value, more) => who.post("/secrets", { name, value, ...more });
  const tryBind = (who, id, body) =>
    who.call("POST", `/secrets/${id}/bindings`, { declared_name: "token", ...body });
  const bind = (who, id, scope_id, more) =>
    who.post(`/secrets/${id}/bindings`, { scope_id, declared_name: "token", ...more });
  const tokenFor = async (who, id) =>
    (await suppliesOf(server, await who.launch(id))).CRUCIBLE_SECRET_TOKEN;
  const needs = async (who, id) => (await who.get(`/playbooks/${id}/secrets`)).items;

  await t.step("bad input is refused with its cause, and is not echoed", async () => {
    const post = (body) => admin.call("POST", "/secrets", body);
    await assertRefused(post({ name: "../x", value: "v" }), 422, /^name: /);
    await assertRefused(post({ name: "x", value: " \n" }), 422, /blank/);
    await assertRefused(post({ name: "x", value: "a\0b" }), 422, /base64/);
    await assertRefused(post({ name: "x", value: "é".repeat(40_000) }), 422, /over 64 KiB/);
    for (
      const body of ['{"value": hunter2}', '{"name": "a-long-name", "value": hunter2, "b": 1}']
    ) {
      await assertRefused(post(body), 400, /^the body is not JSON: Unexpected token 'h'$/);
    }
    assert.deepEqual((await admin.get("/secrets")).items, []);
  });

  await t.step("a launch waits for its binding, and then gets the latest value", async () => {
    await assertRefused(tryLaunch(ada, "shared"), 422, /crux secret-bind token --scope-id shared/);
    assert.deepEqual(await needs(ada, "shared"), [{ name: "token", state: "unbound" }]);
    await store(admin, "token", "\uFEFFfirst\r\n");
    await assertRefused(
      admin.call("POST", "/secrets", { name: "token", value: "x" }),
      409,
      /rotate/,
    );
    await bind(admin, "token", "shared");
    const queued = await ada.launch("shared");
    assert.equal((await suppliesOf(server, queued)).CRUCIBLE_SECRET_TOKEN, "first");
    assert.equal((await admin.post("/secrets/token/rotate", { value: "second" })).version, 2);
    assert.equal((await suppliesOf(server, queued)).CRUCIBLE_SECRET_TOKEN, "second");
    const { items } = await admin.get("/secrets/token/audit");
    assert.deepEqual(items.reverse().map(({ action, note }) => [action, note]), [
      ["secret:create", null],
      ["secret:bind", "bound token to the playbook shared"],
      ["secret:use", `version 1 delivered to ${queued.id}`],
      ["secret:rotate", "version 2"],
      ["secret:use", `version 2 delivered to ${queued.id}`],
    ]);
  });

  await t.step("the audit log names a secret, except in a refusal", async () => {
    const { id } = await admin.get("/secrets/token");
    await assertRefused(
      ada.call("POST", `/secrets/${id}/rotate`, { value: "x" }),
      404,
      /no secret/,
    );
    const { items } = await admin.get(`/audit?resource_id=${id}&action=secret:rotate`);
    assert.deepEqual(items.map((it) => [it.allowed, it.resource_name]), [
      [false, null],
      [true, "token"],
    ]);
  });

  await t.step("a changed pack must be bound again", async () => {
    await admin.upload("shared", packWith(`${NEEDS_TOKEN}\n# changed`));
    assert.deepEqual(await needs(ada, "shared"), [{ name: "token", state: "stale" }]);
    await assertRefused(tryLaunch(ada, "shared"), 422, /another version of the pack/);
    await bind(admin, "token", "shared");
    assert.equal(await tokenFor(ada, "shared"), "second");
    assert.equal((await admin.get("/secrets/token")).bindings.length, 1);
  });

  await t.step("a place takes one secret, and a bad place is refused", async () => {
    await store(admin, "other", "other");
    const cases = [
      [{ scope_id: "shared" }, 409, /another secret is bound there/],
      [{}, 422, /name the playbook/],
      [{ scope_id: "absent" }, 404, /no playbook/],
      [{ scope_kind: "repo", scope_id: "acme" }, 422, /OWNER\/REPOSITORY/],
      [{ scope_id: "offered", projection: "PATH" }, 422, /the run itself needs/],
      [{ scope_id: "offered", projection: "~/../key" }, 422, /no \. or \.\./],
      [{ scope_id: "offered", projection_kind: "destination", projection: "x" }, 422, /is slack/],
      [{ scope_id: "offered", projection_kind: "git", projection: "git@x:y" }, 422, /URLs start/],
    ];
    for (const [body, ...refusal] of cases) {
      await assertRefused(tryBind(admin, "other", body), ...refusal);
    }
  });

  await t.step("whoever may only launch binds for their own launches alone", async () => {
    await store(bob, "mine", "bobs");
    assert.equal((await bind(bob, "mine", "shared")).only_for, "user:bob");
    assert.deepEqual([await tokenFor(bob, "shared"), await tokenFor(ada, "shared")], [
      "bobs",
      "second",
    ]);
    const undeclared = { scope_id: "shared", declared_name: "BASH_ENV" };
    await assertRefused(tryBind(bob, "mine", undeclared), 403, /host-code/);
    await assertRefused(tryBind(bob, "mine", { scope_kind: "platform" }), 403, /administration/);
  });

  await t.step("a member's own binding serves their launches of the team's playbook", async () => {
    await bind(bob, "mine", "teams");
    assert.deepEqual(await needs(bob, "teams"), [{
      name: "token",
      state: "bound",
      only_for: "user:bob",
    }]);
    assert.equal(await tokenFor(bob, "teams"), "bobs");
    await assertRefused(tryLaunch(ada, "teams"), 422, /needs the secret/);
    await assertRefused(tryLaunch(server.actingAs(bob, "lab"), "offered"), 422, /needs the secret/);
  });

  await t.step("a personal binding lapses with the share that allowed it", async () => {
    const { id } = await store(ada, "lent", "adas");
    await ada.put("/secrets/lent/shares/user:bob", { role: "editor" });
    await bind(bob, id, "offered");
    assert.equal(await tokenFor(bob, "offered"), "adas");
    await ada.delete("/secrets/lent/shares/user:bob");
    await assertRefused(tryLaunch(bob, "offered"), 422, /no longer allows this use; bind another/);
    await bind(bob, "mine", "offered");
    assert.equal(await tokenFor(bob, "offered"), "bobs");
  });

  await t.step("a rule can forbid the use of a secret that is bound for everyone", async () => {
    const text = (await admin.get("/authz/policy-sets/default")).text +
      '@id("not-ada") forbid (principal is Person, action == Action::"secret:use", resource)' +
      'when { principal.login == "ada" };';
    const { id } = await admin.post("/authz/policy-sets", { text });
    await admin.post(`/authz/policy-sets/${id}/activate`);
    await assertRefused(tryLaunch(ada, "shared"), 403, /rule: not-ada/);
    await admin.post("/authz/policy-sets/default/activate");
  });

  await t.step("the narrowest scope wins", async () => {
    const { id } = await bind(admin, "other", "", { scope_kind: "platform" });
    assert.deepEqual([await tokenFor(ada, "offered"), await tokenFor(ada, "shared")], [
      "other",
      "second",
    ]);
    await assertRefused(admin.call("DELETE", "/secrets/other"), 409, /used by the platform/);
    await admin.delete(`/secrets/other/bindings/${id}`);
    await admin.delete("/secrets/other");
    assert.equal(
      await db.row(sql`select from secret_values where location like '%/other'`),
      undefined,
    );
  });

  await t.step("a transferred secret keeps its value when its name is used again", async () => {
    await ada.put("/secrets/lent/owner", { owner: "team:lab" });
    await store(ada, "lent", "a new one");
    await bind(server.actingAs(ada, "lab"), "lent", "teams");
    assert.equal(await tokenFor(ada, "teams"), "adas");
    const transfer = ada.call("PUT", "/secrets/lent/owner", { owner: "team:lab" });
    await assertRefused(transfer, 409, /already has a secret of that name/);
  });

  await t.step("a store that is down postpones a run, for ten minutes at most", async () => {
    const run = await ada.launch("shared");
    let tries = 0;
    const down = () => Promise.reject(new ApiError(503, `down ${++tries}`));
    const at = (secs) => unlessPostponed(run.id, down, () => {}, secs * 1000);
    for (const secs of [0, 0.5, 1, 300, 329]) assert.equal(await at(secs), undefined);
    await assert.rejects(at(600), /down 4/);
  });
  assert.deepEqual(server.errors, []);
});

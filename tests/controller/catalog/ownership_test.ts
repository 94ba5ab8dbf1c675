// What becomes of bindings, keys and defaults when people leave and things change hands.

import assert from "node:assert/strict";
import { EVERYONES } from "../../support/controller.ts";
import { playbook } from "../../support/fake_harness.ts";
import { copyPlaybook, startInProcess } from "../access/teams/support.ts";
import { assertRefused, packWith, suppliesOf, tryLaunch } from "./secrets/support.ts";

const TURN = playbook('backend = "local"', 'ask = agent(name = "ask", prompt = "Go.")');
const DEFAULTS = "/config/dispatch-defaults";

Deno.test("bindings, keys and defaults follow their owners", async (t) => {
  await using server = await startInProcess();
  const { admin, db, signIn } = server;
  await admin.upload("seed", packWith('[[secret]]\nname = "token"'));
  await admin.offer("turn", TURN);

  async function team(id) {
    const [owner, mate] = [await signIn(`${id}-owner`), await signIn(`${id}-mate`)];
    await owner.post("/teams", {
      id,
      members: [{ member: `user:${id}-mate`, role: "maintainer" }],
    });
    await copyPlaybook(db, "seed", id, `team:${id}`);
    return { owner, mate };
  }
  async function storeAndBind(who, scope_id, value, owner) {
    const { id } = await who.post("/secrets", { name: "token", value, owner });
    await who.post(`/secrets/${id}/bindings`, { scope_id });
    return id;
  }
  async function provider(who, id) {
    await who.post("/secrets", { name: id, value: `${id}-key` });
    await who.post("/providers", { id, kind: "anthropic", default_model: "m", secret_name: id });
  }
  const tokenFor = async (who, id) =>
    (await suppliesOf(server, await who.launch(id))).CRUCIBLE_SECRET_TOKEN;
  const notes = async (who, query) =>
    (await who.get(`/audit?${query}`)).items.reverse().map(({ note }) => note);

  await t.step("a secret that was stored for the team outlasts whoever stored it", async () => {
    const { owner, mate } = await team("kept");
    const id = await storeAndBind(mate, "kept", "ours", "team:kept");
    await owner.delete("/teams/kept/members/user:kept-mate");
    await assertRefused(mate.call("POST", `/secrets/${id}/rotate`, { value: "his" }), 404, /no/);
    assert.equal(await tokenFor(owner, "kept"), "ours");
    assert.deepEqual(await notes(mate, "action=secret:use"), []);
  });

  await t.step("a loan ends when its lender leaves, and the team sees and unbinds it", async () => {
    const { owner, mate } = await team("lent");
    await storeAndBind(mate, "lent", "his");
    const queued = await owner.launch("lent");
    await owner.delete("/teams/lent/members/user:lent-mate");
    await mate.post("/secrets/token/rotate", { value: "his own choice" });
    await assert.rejects(suppliesOf(server, queued), /no longer allows this use/);
    assert.deepEqual(await notes(mate, "action=secret:use"), []);
    const { items: [binding] } = await owner.get("/playbooks/lent/bindings");
    assert.partialDeepStrictEqual(binding, { secret_owner: "user:lent-mate", rests_on: null });
    await owner.delete(`/playbooks/lent/bindings/${binding.id}`);
    assert.deepEqual(await notes(owner, "action=playbook:bind"), [
      "bound token to the playbook lent",
      "unbound token from the playbook lent",
    ]);
  });

  await t.step("a transfer drops the old owner's bindings, as its preview says", async () => {
    const [red, blue] = [await team("red"), await team("blue")];
    await blue.owner.put("/teams/blue/members/user:red-owner", { role: "maintainer" });
    await storeAndBind(red.owner, "red", "reds", "team:red");
    await provider(server.actingAs(red.owner, "red"), "reds");
    await admin.put(DEFAULTS, { scope_kind: "domain", scope_ref: "red", provider: "reds" });
    await red.owner.put("/playbooks/red/shares/user:blue-mate");
    const queued = await red.mate.launch("red");
    const preview = await red.owner.get("/playbooks/red/transfer?owner=team:blue");
    assert.deepEqual(preview, {
      ...{ id: "red", owner: "team:blue", moves: ["1 run"] },
      drops: ["the binding of token to the playbook red", "the playbook agent default of red"],
      keeps: ["the share with user:blue-mate, as viewer"],
    });
    assert.equal(await tokenFor(red.mate, "red"), "reds");
    assert.deepEqual(await notes(admin, "action=playbook:transfer"), []);
    const done = await red.owner.put("/playbooks/red/owner", { owner: "team:blue" });
    assert.deepEqual(done, { ...preview, moves: ["2 runs"] });
    await assertRefused(tryLaunch(blue.mate, "red"), 422, /needs the secret/);
    await assert.rejects(suppliesOf(server, queued), /needs the secret/);
    assert.deepEqual((await admin.get("/audit?outcome=denied&resource_id=red")).items, []);
  });

  await t.step("a queued run gets nothing once its owner may not launch the playbook", async () => {
    const [{ owner }, guest] = [await team("host"), await signIn("guest")];
    await storeAndBind(owner, "host", "hosts", "team:host");
    await owner.put("/playbooks/host/shares/user:guest", { role: "launcher" });
    const queued = await guest.launch("host");
    assert.deepEqual((await guest.get("/playbooks/host/bindings")).items, []);
    await owner.delete("/playbooks/host/shares/user:guest");
    await assert.rejects(suppliesOf(server, queued), /may no longer launch/);
  });

  await t.step("the next playbook of an id has nothing to do with the last", async () => {
    const [first, next] = [await team("first"), await team("next")];
    await storeAndBind(first.owner, "first", "firsts", "team:first");
    await provider(admin, "house");
    await admin.put(DEFAULTS, { scope_kind: "domain", scope_ref: "first", provider: "house" });
    const queued = await first.owner.launch("first");
    await first.owner.delete("/playbooks/first");
    assert.deepEqual((await admin.get("/config/providers")).defaults, []);
    await copyPlaybook(db, "seed", "first", "team:next");
    await storeAndBind(next.owner, "first", "nexts", "team:next");
    await assert.rejects(suppliesOf(server, queued), /team:first may no longer launch/);
  });

  await t.step("being an administrator is no right to spend or lend a member's key", async () => {
    const eve = await signIn("eve");
    await provider(eve, "eves");
    const { id } = await eve.get("/secrets/eves");
    for (const body of [{ provider: "eves" }, { provider: "house", fallback_provider: "eves" }]) {
      await assertRefused(admin.call("PUT", DEFAULTS, body), 422, /not shared it with everyone/);
    }
    await assertRefused(tryLaunch(admin, "turn", { provider: "eves" }), 422, /not shared it/);
    const binding = admin.call("POST", `/secrets/${id}/bindings`, { scope_kind: "platform" });
    await assertRefused(binding, 422, /user:eve has not shared "eves"/);
    const copy = { id: "copy", kind: "anthropic", secret_name: "eves", secret_owner: "user:eve" };
    await assertRefused(admin.call("POST", "/providers", copy), 422, /has not shared/);

    // Taking the provider does not take its key.
    const { drops } = await admin.put("/providers/eves/owner", { owner: EVERYONES });
    assert.match(drops[0], /eves as the key of the provider eves, which serves nothing/);
    await assertRefused(admin.call("PUT", DEFAULTS, { provider: "eves" }), 422, /no longer allows/);
    await eve.put(`/secrets/eves/shares/${EVERYONES}`, { role: "editor" });
    await admin.put(DEFAULTS, { provider: "eves" });
    const queued = await admin.launch("turn");
    assert.equal((await suppliesOf(server, queued)).CRUCIBLE_INFERENCE_KEY_AGENT, "eves-key");
    await eve.delete(`/secrets/eves/shares/${EVERYONES}`);
    await assert.rejects(suppliesOf(server, queued), /key of "eves" no longer allows/);
  });

  await t.step("setting a default loses no fallback unasked", async () => {
    await provider(admin, "spare");
    await admin.put(DEFAULTS, { provider: "house", fallback_provider: "spare" });
    const set = (body) => admin.call("PUT", DEFAULTS, { provider: "spare", ...body });
    await assertRefused(set(), 409, /is house already, with the fallback spare/);
    await assertRefused(set({ fallback_provider: "house", replace: false }), 409, /already/);
    assert.equal((await set({ replace: true })).body.fallback_provider, null);
    assert.equal(
      (await notes(admin, "operation=set_dispatch_default")).at(-1),
      "set the playbook agent default of the platform to spare; it was house",
    );
  });
  assert.deepEqual(server.errors, []);
});

import assert from "node:assert/strict";
import { withSupplies } from "../../../../controller/base/child_environment.ts";
import { parseInference } from "../../../../engine/base/inference/mod.ts";
import { playbook } from "../../../support/fake_harness.ts";
import { EVERYONES } from "../../../support/controller.ts";
import { gitRepo } from "../../../support/mod.ts";
import { assertRefused, suppliesOf, tryLaunch } from "../secrets/support.ts";
import { PACK, startInProcess } from "../../access/teams/support.ts";

const TURN = playbook('backend = "local"', 'ask = agent(name = "ask", prompt = "Go.")');
const CUSTOM = { kind: "custom", endpoint: "http://127.0.0.1:1/v1", default_model: "own" };

Deno.test("providers and their defaults", async (t) => {
  await using server = await startInProcess();
  const { admin } = server;
  const ada = await server.signIn("ada");
  await using repo = gitRepo(TURN);
  await admin.post("/playbooks", { id: "pinned", repo: repo.dir, owner: EVERYONES });
  await admin.offer("turn", TURN);
  await admin.offer("plain", PACK);
  for (const name of ["anthropic", "openai"]) {
    await admin.post("/secrets", { name, value: `${name}-key`, kind: "inference_api_key" });
    const provider = { id: name, kind: name, secret_name: name, default_model: `${name}-model` };
    await admin.post("/providers", provider);
  }
  const own = await admin.post("/providers", { id: "own", ...CUSTOM, protocol: "messages" });

  await t.step("one provider is read by its id", async () => {
    assert.deepEqual(await ada.get("/providers/own"), own);
    await assertRefused(ada.call("GET", "/providers/absent"), 404, /no model_provider "absent"/);
  });

  const setDefault = (body) => admin.put("/config/dispatch-defaults", { ...body, replace: true });
  const envOf = async (id, body) => suppliesOf(server, await ada.launch(id, body));
  const agentOf = async (...launch) => parseInference(await envOf(...launch)).agent;

  await t.step("settings that cannot work are refused", async () => {
    const providers = [
      [{ kind: "custom", protocol: "messages" }, /needs its own endpoint/],
      [{ kind: "openai", endpoint: CUSTOM.endpoint }, /only a custom provider/],
      [{ ...CUSTOM, protocol: "messages", endpoint: "http://a:b@127.0.0.1" }, /without a login/],
      [{ kind: "anthropic", harness: "codex" }, /codex cannot use this provider/],
      [{ kind: "vertex", secret_name: "openai" }, /Vertex takes no key/],
    ];
    for (const [body, message] of providers) {
      await assertRefused(admin.call("POST", "/providers", { id: "bad", ...body }), 422, message);
    }
    const defaults = [
      [{ provider: "anthropic", role: "decision" }, /cannot serve the decision role/],
      [{ role: "decision", workload_class: "autoresearch" }, /only playbooks/],
      [{ scope_kind: "domain", scope_ref: "trun" }, /neither a playbook's id nor/],
      [{ fallback_model: "m" }, /needs fallback_provider/],
    ];
    for (const [body, message] of defaults) {
      const reply = admin.call("PUT", "/config/dispatch-defaults", { provider: "openai", ...body });
      await assertRefused(reply, 422, message);
    }
    await assertRefused(tryLaunch(ada, "turn", { model: "m" }), 422, /needs a provider/);
  });

  await t.step("each role gets its binding and its key", async () => {
    assert.deepEqual(await envOf("turn"), {});
    await setDefault({ provider: "anthropic" });
    await setDefault({ provider: "openai", role: "decision" });
    const { CRUCIBLE_INFERENCE, ...keys } = await envOf("turn");
    assert.deepEqual(keys, {
      CRUCIBLE_INFERENCE_KEY_AGENT: "anthropic-key",
      CRUCIBLE_INFERENCE_KEY_DECISION: "openai-key",
    });
    const [agentKey, decisionKey] = Object.keys(keys);
    assert.deepEqual(JSON.parse(CRUCIBLE_INFERENCE).bindings, [
      {
        ...{ role: "agent", protocol: "messages", model: "anthropic-model" },
        ...{ key_env: agentKey, harness: "claude" },
      },
      { role: "decision", protocol: "decisions", model: "gpt-6-luna", key_env: decisionKey },
    ]);
    assert.equal((await envOf("plain")).CRUCIBLE_INFERENCE_KEY_AGENT, undefined);
  });

  await t.step("a launch outranks its playbook, its repository and the platform", async () => {
    const domain = (scope_ref, model) =>
      setDefault({ scope_kind: "domain", scope_ref, provider: "own", model });
    await setDefault({ provider: "openai", workload_class: "autoresearch" });
    await domain(repo.dir.split("/").slice(-2).join("/"), "by-repository");
    assert.equal((await agentOf("turn")).model, "anthropic-model");
    assert.equal((await agentOf("pinned")).model, "by-repository");
    await domain("pinned", "by-playbook");
    assert.partialDeepStrictEqual(await agentOf("pinned"), {
      ...{ model: "by-playbook", url: CUSTOM.endpoint },
    });
    assert.partialDeepStrictEqual(await agentOf("pinned", { provider: "openai", model: "mine" }), {
      ...{ model: "mine", protocol: "responses", harness: "codex" },
    });
  });

  await t.step("a default outranks the pack's harness, unless its fallback suits it", async () => {
    await setDefault({ provider: "openai" });
    assert.equal((await agentOf("turn")).harness, "codex");
    await setDefault({ provider: "openai", fallback_provider: "anthropic" });
    assert.equal((await agentOf("turn")).harness, "claude");
  });

  await t.step("a disabled provider keeps its settings, and its fallback serves", async () => {
    await setDefault({ provider: "anthropic", fallback_provider: "own" });
    await assertRefused(admin.call("DELETE", "/providers/anthropic"), 409, /disable it instead/);
    await admin.post("/providers/anthropic/disable");
    assert.equal((await agentOf("turn")).model, "own");
    await assertRefused(tryLaunch(ada, "turn", { provider: "anthropic" }), 422, /is disabled/);
    await admin.post("/providers/own/disable");
    await assertRefused(tryLaunch(ada, "turn"), 422, /"anthropic" is disabled; "own" is disabled/);
    for (const id of ["anthropic", "own"]) await admin.post(`/providers/${id}/enable`);
    assert.equal((await envOf("turn")).CRUCIBLE_INFERENCE_KEY_AGENT, "anthropic-key");
  });

  await t.step("someone brings their own key, and cannot send another's elsewhere", async () => {
    await ada.post("/secrets", { name: "key", value: "adas-key" });
    const mine = { id: "adas", kind: "anthropic", default_model: "m", secret_name: "key" };
    const create = (more) => ada.call("POST", "/providers", { ...mine, ...more });
    await assertRefused(create({ ...CUSTOM, protocol: "messages" }), 403, /host-code/);
    for (const secret_name of ["openai", "absent"]) {
      const message = new RegExp(`^there is no secret "${secret_name}"$`);
      await assertRefused(create({ secret_name, secret_owner: "user:admin" }), 404, message);
    }
    await ada.post("/providers", mine);
    const env = await envOf("turn", { provider: "adas" });
    assert.equal(env.CRUCIBLE_INFERENCE_KEY_AGENT, "adas-key");
    const bob = await server.signIn("bob");
    await assertRefused(tryLaunch(bob, "turn", { provider: "adas" }), 404, /no model_provider/);
    await assertRefused(ada.call("DELETE", "/providers/adas"), 409, /a run or a schedule/);
    await assertRefused(ada.call("DELETE", "/secrets/key"), 409, /the provider adas/);
  });

  await t.step("a domain's default is listed only to those who see its playbook", async () => {
    const domainsFor = async (who) =>
      (await who.get("/config/providers")).defaults.filter(({ scope_ref }) => scope_ref);
    assert.equal((await domainsFor(ada)).length, 2);
    await admin.put("/playbooks/pinned/owner", { owner: "user:bob" });
    assert.deepEqual(await domainsFor(ada), []);
    assert.equal((await domainsFor(admin)).length, 2);
  });
  assert.deepEqual(server.errors, []);
});

Deno.test("a local run keeps the controller's own binding for a role that no provider serves", () => {
  const bound = (...bindings) => ({ CRUCIBLE_INFERENCE: JSON.stringify({ version: 1, bindings }) });
  const agent = { role: "agent", protocol: "messages", model: "own", key_env: "OWN_AGENT" };
  const decision = { role: "decision", protocol: "decisions", model: "own", key_env: "OWN_JUDGE" };
  const supplied = { ...decision, key_env: "SUPPLIED" };
  const inherited = { ...bound(agent, decision), OWN_AGENT: "a", OWN_JUDGE: "b" };
  assert.deepEqual(withSupplies(inherited, {}), inherited);
  assert.deepEqual(withSupplies(inherited, { ...bound(supplied), SUPPLIED: "c" }), {
    ...bound(agent, supplied),
    ...{ OWN_AGENT: "a", SUPPLIED: "c" },
  });
});

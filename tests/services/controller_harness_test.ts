// The real `claude` under a controller, on a scripted model.

import assert from "node:assert/strict";
import { playbookFiles, startController } from "../support/controller.ts";
import { fakeModel } from "../support/fake_model.ts";
import { BASE_ENV, scratch, until } from "../support/mod.ts";
import { INSTALL, OFFLINE_ENV } from "./support/harnesses.ts";

const PACK = playbookFiles(`first = agent(name = "first", prompt = "Be quick.")
second = agent(name = "second", prompt = "Be slow.", depends_on = [first])
workflow(type = "playbook", tasks = [first, second])`);

Deno.test("a cancelled turn ends its tool, and keeps its transcript and its cost", async () => {
  const bins = await INSTALL.claude();
  await using home = scratch();
  let isPatient = true;
  await using model = fakeModel(({ prompt, results }) => {
    if (results.length > 0) return { text: "All done." };
    const wait = isPatient && prompt.includes("Be slow.") &&
      `exec 9>${home.path("lock")}; flock 9; touch ${home.path("began")}; tail -f /dev/null`;
    return { shell: wait || "echo {} >PLAN_TASK_RESULT.json" };
  });
  await using controller = await startController({
    env: {
      ...{ ...OFFLINE_ENV, HOME: home.dir, PATH: [...bins, BASE_ENV.PATH].join(":") },
      CONTROLLER_LOCAL_SECRET_ALLOWLIST: Object.keys(OFFLINE_ENV).join(),
    },
  });
  const { admin } = controller;
  await admin.post("/secrets", { name: "key", kind: "inference_api_key", value: "sk-made-up" });
  await admin.post("/providers", {
    ...{ id: "fake", kind: "custom", endpoint: model.url, protocol: "messages" },
    ...{ default_model: "claude-sonnet-4-6", secret_name: "key" },
  });
  const manifest = PACK["crucible.toml"].replace(/backend = .*\n.*\n/, 'backend = "local"\n');
  await admin.upload("two", { ...PACK, "crucible.toml": manifest });
  const run = await admin.launch("two", { provider: "fake" });
  await until(async () => {
    const { ended_at, reason } = await admin.get(`/runs/${run.id}`);
    assert.equal(ended_at, null, reason);
    return home.exists("began");
  }, { what: "the slow tool", timeoutMs: 300_000 });
  await admin.post(`/playbook-runs/${run.id}/cancel`);
  const { status, cost_usd, tasks } = await admin.ended(run);
  assert.equal(status, "cancelled");
  using lock = Deno.openSync(home.path("lock"));
  assert.ok(lock.tryLockSync(true), "the tool is still running");

  const transcript = async (task) =>
    JSON.stringify((await admin.get(`/runs/${run.id}/tasks/${task}/evidence`)).transcript);
  assert.match(await transcript("first"), /PLAN_TASK_RESULT.*All done\./);
  assert.match(await transcript("second"), /flock 9/);
  // The first task made two calls, and the second one.
  assert.ok(cost_usd > tasks[0].cost_usd * 1.3 && tasks[0].cost_usd > 0, JSON.stringify(tasks));
  assert.equal((await admin.get("/overview")).today.booked_usd, cost_usd);

  isPatient = false;
  const rerun = await admin.ended(await admin.post(`/runs/${run.id}/rerun`));
  assert.partialDeepStrictEqual(rerun, { status: "finished", tasks: [{ reused_from: run.id }] });
});

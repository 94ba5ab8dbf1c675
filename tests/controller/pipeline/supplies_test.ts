import assert from "node:assert/strict";
import { REPO } from "../../support/pipeline.ts";
import { startPuppets } from "./support.ts";

Deno.test("a turn gets its model's key and one repository's login, and no other secret", async () => {
  await using pipeline = await startPuppets();
  const { admin, forge, file, turnOf } = pipeline;
  const secret = async (name, kind) =>
    (await admin.post("/secrets", { name, kind, value: `${name}-canary` })).id;
  const bind = async (name, fields) =>
    admin.post(`/secrets/${await secret(name)}/bindings`, {
      ...{ scope_kind: "repo", scope_id: REPO, ...fields },
    });
  const loginsOf = ({ job }) => JSON.parse(job.cloneEnv.CRUCIBLE_GIT_LOGINS);
  await secret("model", "inference_api_key");
  await admin.post("/providers", {
    ...{ id: "ours", kind: "anthropic", default_model: "claude-opus-4-1", secret_name: "model" },
  });
  await admin.put("/config/dispatch-defaults", {
    workload_class: "autoresearch",
    provider: "ours",
  });
  await bind("deploy");
  await admin.post("/repos", { id: REPO });
  const { name: key } = await file();

  const text = await turnOf(key);
  assert.deepEqual(JSON.stringify([text.env, text.job]).match(/\w+-canary/g), ["model-canary"]);
  assert.deepEqual(loginsOf(text), []);
  await text.rank("T0");

  const url = forge.cloneUrl(REPO);
  const grounded = await turnOf(key);
  assert.deepEqual(loginsOf(grounded), [{ url, login: forge.token }]);
  assert.ok(!JSON.stringify(grounded.env).includes(forge.token));
  await bind("clone", { projection_kind: "git", projection: `${forge.url}/acme/` });
  await grounded.rank("T0");
  assert.deepEqual(loginsOf(await turnOf(key)), [{ url, login: "clone-canary" }]);
});

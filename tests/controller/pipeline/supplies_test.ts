import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { issueEnvironment } from "../../../controller/pipeline/github/logins.ts";
import { GIT_ENV } from "../../../engine/base/git.ts";
import { githubCloneUrl } from "../../../engine/base/github_token.ts";
import { gitLoginEnv, gitLogins } from "../../../engine/host/workspace/git/logins.ts";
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
  await bind("clone", { projection_kind: "git", projection: `${forge.url}/Acme` });
  await grounded.rank("T0");
  assert.deepEqual(loginsOf(await turnOf(key)), [{ url, login: "clone-canary" }]);
});

Deno.test("a run clones with the controller's token, unless a binding fits its repository", async () => {
  const env = { GITHUB_API_URL: "https://git.invalid/api", GITHUB_TOKEN: "own" };
  const dispatch = {
    controller: { config: { env }, db: { rows: () => Promise.resolve([{ git_ref: null }]) } },
    run: { options: { issue: "#", repo: REPO } },
  };
  const url = githubCloneUrl(env, REPO);
  async function passwordWith(...urls) {
    const logins = JSON.stringify(urls.map((url, at) => ({ url, login: `bound-${at}` })));
    const given = await issueEnvironment({ ...dispatch, env: { CRUCIBLE_GIT_LOGINS: logins } });
    assert.equal(given.AUTORESEARCH_PR_TOKEN, undefined);
    const { stdout } = spawnSync("git", ["credential", "fill"], {
      input: `url=${url}\n`,
      encoding: "utf8",
      env: { PATH: Deno.env.get("PATH"), ...GIT_ENV, ...gitLoginEnv(gitLogins(given), {}) },
    });
    return /password=(.*)/.exec(stdout)?.[1];
  }
  assert.equal(await passwordWith("https://git.invalid/acme/ap"), "own");
  for (const place of ["acme/", "acme", "Acme/", "Acme/App", "acme/app.git"]) {
    const bound = [`https://git.invalid/${place}`, "https://git.invalid/"];
    assert.equal(await passwordWith(...bound), "bound-0", place);
  }
});

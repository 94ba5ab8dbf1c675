// The issue pipeline with real parts: Postgres, bubblewrap, and `claude` on a scripted model.

import assert from "node:assert/strict";
import { fakeModel } from "../support/fake_model.ts";
import { BASE_ENV, git, scratch } from "../support/mod.ts";
import {
  issuePath,
  issueWhen,
  pipelineWorld,
  REPO,
  startPipeline,
  verdict,
} from "../support/pipeline.ts";
import { DRAFT, PASS } from "../support/scope_agent.ts";
import { INSTALL, OFFLINE_ENV } from "./support/harnesses.ts";
import { apt } from "./support/install.ts";
import { query, startPostgres } from "./support/postgres.ts";
import { startAsOrdinaryUser } from "./support/users.ts";

const DRAFTING = Object.entries(DRAFT).map(([path, text]) =>
  `cat > "$CRUCIBLE_PACK_DIR/${path.replace("draft/", "")}" <<'END'\n${text}END\n`
).join("");

/** Equal goals kept in the same second would make one commit, and so share a pull request. */
const OWN_GOAL =
  `sed -i "s/Raise the value/& $(cat /proc/sys/kernel/random/uuid)/" "$CRUCIBLE_PACK_DIR/crucible.toml"`;

/** It fails if it can see this file, which is outside its sandbox. */
const agentBlindTo = (path) =>
  `[ -e ${path} ] && exit 9
echo '{"v":1,"kind":"tokens","cost_usd":0.1}'
case $CRUCIBLE_TASK in rank*) ${
    verdict("T0")
  } ;; review) ${PASS} ;; *) ${DRAFTING}${OWN_GOAL} ;; esac`;

Deno.test("two controllers take each step of an issue once, and confine its agents", async () => {
  await apt("bubblewrap");
  await using postgres = await startPostgres();
  await using world = await pipelineWorld();
  await using outside = scratch({ seen: "" });
  Deno.chmodSync(outside.dir, 0o755);
  const { forge } = world;
  const env = {
    ...world.env,
    DATABASE_URL: postgres.url,
    CONTROLLER_LOCAL_ISOLATION: "required",
    CONTROLLER_WATCHED_REPOS: REPO,
    CONTROLLER_PR_REPO_MAP: `${REPO}=${REPO}`,
    CONTROLLER_TURN_BACKEND: "",
    CONTROLLER_RETRY_AFTER: "0.1s",
    CONTROLLER_TURN_AGENT_CMD: agentBlindTo(outside.path("seen")),
  };
  await using first = await startAsOrdinaryUser(env);
  await using second = await startAsOrdinaryUser(env);
  const keys = ["Raise it", "Raise it more"].map((title) => forge.addIssue(REPO, { title }).name);

  for (const key of keys) {
    const { scope: { pack_digest } } = await issueWhen(first.admin, key, "awaiting-approval");
    const replies = await Promise.all(
      [first, second].map(({ admin }) =>
        admin.call("POST", issuePath(key, "approve"), { pack_digest })
      ),
    );
    assert.deepEqual(replies.map(({ status }) => status).sort(), [200, 409]);
  }
  for (const key of keys) {
    const { turns, runs } = await issueWhen(second.admin, key, "pr-open");
    assert.deepEqual([turns.length, runs.length], [3, 1]);
  }
  const ledger = await query(
    postgres.url,
    "select kind, count(*)::int from ledger group by 1 order by 1",
  );
  assert.deepEqual(ledger.map(({ kind, count }) => `${count} ${kind}`), [
    ...["2 grounded-rank", "2 run", "2 scope", "2 text-rank"],
  ]);
  assert.equal(forge.pulls.length, 2);
  assert.doesNotMatch(first.log + second.log, /"level":"error"/);
});

Deno.test("claude takes an issue to a pull request, on the default provider", async () => {
  const bins = await INSTALL.claude();
  await using home = scratch();
  await using model = fakeModel(({ prompt, results }) => {
    if (prompt.includes("| Tier |")) return { text: '{"tier": "T0", "rationale": "r"}' };
    if (prompt.includes("Review the pack")) return { text: '{"verdict": "pass"}' };
    if (results.length > 0) return { text: "Done." };
    const drafting = DRAFTING.replace(/^(backend|agent_cmd) .*\n/gm, "");
    return { shell: prompt.includes("[judge.selftest]") ? drafting : "echo 5 > value.txt" };
  });
  await using pipeline = await startPipeline({
    env: {
      ...{ ...OFFLINE_ENV, HOME: home.dir, PATH: [...bins, BASE_ENV.PATH].join(":") },
      CONTROLLER_LOCAL_SECRET_ALLOWLIST: Object.keys(OFFLINE_ENV).join(),
      CONTROLLER_TURN_BACKEND: "local",
      CONTROLLER_TURN_AGENT_CMD: "",
    },
  });
  const { admin, forge } = pipeline;
  const value = "sk-made-up-for-this-test";
  await admin.post("/secrets", { name: "key", kind: "inference_api_key", value });
  await admin.post("/providers", {
    ...{ id: "fake", kind: "custom", endpoint: model.url, protocol: "messages" },
    ...{ default_model: "claude-sonnet-4-6", secret_name: "key" },
  });
  await admin.put("/config/dispatch-defaults", {
    workload_class: "autoresearch",
    provider: "fake",
  });

  const { key, scope: { pack_digest }, turns } = await pipeline.awaitingApproval();
  assert.deepEqual(turns.map(({ cost_usd }) => cost_usd > 0), [true, true, true]);
  await admin.post(issuePath(key, "approve"), { pack_digest });
  await issueWhen(admin, key, "pr-open");
  assert.equal(git(forge.gitDir(REPO), "show", `${forge.pulls[0].head.ref}:value.txt`), "5");
});

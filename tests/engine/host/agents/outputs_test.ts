import assert from "node:assert/strict";
import { claimOutput } from "../../../../engine/host/agents/outputs.ts";
import { loadManifest } from "../../../../engine/pack/manifest/mod.ts";
import { playbook } from "../../../support/fake_harness.ts";
import { scratch } from "../../../support/mod.ts";

/** The refusal of each write in turn, in a run whose parameter `repo` is acme/web. */
async function refusals(toml, writes, settings = {}) {
  await using pack = scratch(playbook(toml, ""));
  const manifest = await loadManifest(pack.path("crucible.toml"));
  const record = (event) =>
    Deno.writeTextFileSync(pack.path("session.jsonl"), `${JSON.stringify({ v: 1, ...event })}\n`, {
      append: true,
    });
  record({ kind: "plan_admitted", iter: 0, params: { repo: "acme/web" }, tasks: [] });
  const run = { manifest, env: {}, stateDir: pack.dir, record, ...settings };
  return writes.map(([kind, target]) => claimOutput(run, { kind, tool: "t", target }) ?? "ok");
}

Deno.test("by default a run may open two draft PRs on its own repository, and deploy nowhere", async () => {
  const prs = ["acme/web", "acme/other", "acme/web", "acme/web"].map((repo) => ["draft-pr", repo]);
  const found = await refusals("", [...prs, ["deploy", "prod/web"]], { prRepo: "acme/web" });
  assert.match(found.join("\n"), /^ok\n.*not "acme\/other"\nok\n.*none is left\n.*has no target/);
});

Deno.test("an open target is narrowed by its parameter", async () => {
  const toml = '[outputs.draft-pr]\ncount = 9\ntarget.open = { scope = "acme/*", param = "repo" }';
  const found = await refusals(toml, [["draft-pr", "acme/web"], ["draft-pr", "acme/api"]]);
  assert.match(found.join("\n"), /^ok\n.*allows the target acme\/web/);
});

Deno.test("reports are limited only by a count that the manifest states", async () => {
  const reports = Array(9).fill(["chat-message"]);
  assert.deepEqual(await refusals("", reports), Array(9).fill("ok"));
  const toml = '[outputs.chat-message]\ncount = 1\ntarget.fixed = "ops"';
  assert.equal((await refusals(toml, reports)).filter((found) => found === "ok").length, 1);
});

// `deno run -A tests/support/record_database.ts NAME` uses a controller, and keeps its backup, its
// data folder and its replies in tests/fixtures/database. CRUCIBLE_DIST chooses the build. Record
// one at each release, and never change or delete an old one: they are what users have on disk.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { create } from "tar";
import { playbookFiles, startController } from "./controller.ts";
import { crucible, ROOT, scratch } from "./mod.ts";

const PACK = playbookFiles(`
a = command(name = "a", run = "echo café | tee a.txt; echo {}", emits_files = ["a.txt"])
b = command(name = "b", run = 'grep -q café a.txt && test "$DEPLOY_TOKEN" = sesame', depends_on = [a])
workflow(type = "playbook", tasks = [a, b])`);
PACK["crucible.toml"] += '[[secret]]\nname = "deploy-token"\n';

const file = join(ROOT, "tests/fixtures/database", Deno.args[0]);
await using folder = scratch();
await using server = await startController({ dataDir: folder.dir });
const { admin } = server;
await admin.offer("nightly", PACK);
await server.signIn("admin");
const [ada, bob] = [await server.signIn("ada"), await server.signIn("bob")];
const { token } = await ada.post("/keys", { name: "ci", expires_in_days: 3650 });

const members = [{ member: "user:ada", role: "owner" }, { member: "user:bob", role: "member" }];
await ada.post("/teams", { id: "platform", name: "Plateforme été", members });
await admin.put("/teams/platform/ceiling", { usd: 40 });
const team = server.as(token, { "x-crucible-act-as": "team:platform" });
const deploy = await admin.post("/secrets", { name: "deploy-token", value: "stale" });
await admin.post(`/secrets/${deploy.id}/rotate`, { value: "sesame" });
await admin.post(`/secrets/${deploy.id}/bindings`, { scope_id: "nightly" });
const key = await team.post("/secrets", {
  name: "model-key",
  kind: "inference_api_key",
  value: "made-up",
});
await team.post("/providers", {
  id: "house",
  kind: "anthropic",
  default_model: "claude-opus-4-1",
  secret_name: "model-key",
  secret_owner: "team:platform",
});
await ada.post("/schedules", { playbook: "nightly", cron: "0 3 29 2 *", max_cost: 1 });
await bob.ended(await bob.launch("nightly"));
const run = await ada.ended(await ada.launch("nightly"));
assert.equal(run.status, "finished", run.reason);

const parts = ["", "/graph", "/log", "/files", "/files/a%2Fa.txt", "/tasks/a/evidence"];
const replies = {};
for (
  const path of [
    "/playbooks/nightly",
    "/playbooks/nightly/secrets",
    "/runs",
    "/events",
    "/teams/platform",
    "/providers/house",
    `/secrets/${key.id}`,
    `/secrets/${key.id}/audit`,
    ...parts.map((part) => `/runs/${run.id}${part}`),
  ]
) replies[path] = await ada.get(path);
const secretsKey = folder.read("secrets.key").trim();
Deno.writeTextFileSync(`${file}.json`, `${JSON.stringify({ token, secretsKey, replies })}\n`);

const backup = await crucible(["serve", "backup", `${file}.gz`, "--data-dir", folder.dir]);
assert.equal(backup.code, 0, backup.stderr);
// Killed, so that whatever opens the folder must also replay its log.
await server.process.kill("SIGKILL");
const tar = create({ cwd: folder.dir, portable: true }, readdirSync(folder.dir));
// The window spans the template databases, which are nearly the same as the real one.
const params = { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 9 };
Deno.writeFileSync(
  `${file}.tar.br`,
  brotliCompressSync(await new Response(tar).bytes(), { params }),
);

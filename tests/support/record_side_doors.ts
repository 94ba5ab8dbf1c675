// Recorded tests/fixtures/side_doors, with CRUCIBLE_DIST naming the build of 0.1.0: a database in
// each state that 0.1.0 allowed and that now means something else.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { client, playbookFiles, redeem, startController } from "./controller.ts";
import { crucible, ROOT, scratch } from "./mod.ts";

const PACK = playbookFiles(`ask = agent(name = "ask", prompt = "Go.")
workflow(type = "playbook", tasks = [ask])`);
PACK["crucible.toml"] += '[[secret]]\nname = "token"\n';

await using folder = scratch();
await using server = await startController({
  dataDir: folder.dir,
  env: { CONTROLLER_MAX_CONCURRENT_RUNS: "0" },
});
const { admin } = server;
const signIn = async (login) =>
  client(server.url, { cookie: await redeem((await admin.post("/sign-in-links", { login })).url) });
const [ada, bob] = [await signIn("ada"), await signIn("bob")];
await ada.post("/teams", { id: "red", members: [{ member: "user:bob", role: "maintainer" }] });
await ada.post("/teams", { id: "blue" });
const red = client(server.url, { ...ada.headers, "x-crucible-act-as": "team:red" });
for (const who of [admin, bob, red]) {
  await who.post("/secrets", { name: "token", value: (await who.get("/whoami")).principal });
}
for (const [id, binder] of Object.entries({ offered: admin, lent: bob, ours: red, moved: red })) {
  await admin.upload(id, PACK);
  if (binder !== admin) await admin.put(`/playbooks/${id}/owner`, { owner: "team:red" });
  await binder.post("/secrets/token/bindings", { scope_id: id });
}
await ada.put("/playbooks/moved/owner", { owner: "team:blue" });
await ada.delete("/teams/red/members/user:bob");

const provider = { kind: "anthropic", default_model: "m", secret_name: "token" };
await admin.post("/providers", { id: "house", ...provider });
await bob.post("/providers", { id: "bobs", ...provider });
await admin.upload("gone", PACK);
const defaults = "/config/dispatch-defaults";
await admin.put(defaults, { scope_kind: "domain", scope_ref: "gone", provider: "house" });
await admin.delete("/playbooks/gone");
await admin.put(defaults, { role: "agent", workload_class: "autoresearch", provider: "bobs" });
await ada.launch("ours");

const dir = join(ROOT, "tests/fixtures/side_doors");
mkdirSync(dir, { recursive: true });
Deno.writeTextFileSync(join(dir, "made-up-key.txt"), folder.read("secrets.key"));
const backup = await crucible(["serve", "backup", join(dir, "0.1.0.gz"), "--data-dir", folder.dir]);
assert.equal(backup.code, 0, backup.stderr);

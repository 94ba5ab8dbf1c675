// Members register and update their team's packs. An administrator approves what leaves confinement.

import assert from "node:assert/strict";
import { waysOut } from "../../../controller/catalog/packs/ways_out.ts";
import { loadManifest } from "../../../engine/pack/manifest/mod.ts";
import { packOf } from "../../support/controller.ts";
import { startGitServer } from "../../support/git_server.ts";
import { git, gitRepo, scratch } from "../../support/mod.ts";
import { PACK, startInProcess } from "../access/teams/support.ts";
import { assertRefused, confinedPack, suppliesOf, tryLaunch } from "./secrets/support.ts";

Deno.test("teams serve themselves", async (t) => {
  await using folder = scratch();
  await using forge = startGitServer(folder.path("forge"), { token: "forge-token" });
  folder.write({
    "gitconfig":
      '[credential]\nhelper = "!f() { echo username=x-access-token; echo password=forge-token; }; f"\n',
  });
  await using server = await startInProcess({ GIT_CONFIG_GLOBAL: folder.path("gitconfig") });
  const { admin, signIn } = server;
  const [ada, bob, eve] = [await signIn("ada"), await signIn("bob"), await signIn("eve")];
  await ada.post("/teams", { id: "lab", members: [{ member: "user:bob" }] });
  const tryUpload = async (who, id, query = "") =>
    who.call("PUT", `/playbooks/${id}/pack?${query}`, await packOf(confinedPack()));

  await t.step("a pack is private to the owner that it is registered for", async () => {
    assert.equal((await admin.upload("draft", PACK)).owner, "user:admin");
    const made = await bob.upload("ours", confinedPack(), { owner: "team:lab" });
    assert.partialDeepStrictEqual(made, { owner: "team:lab", awaits_approval: false });
    assert.equal((await ada.launch("ours")).owner, "team:lab");
    assert.deepEqual((await eve.get("/playbooks")).items, []);
    await assertRefused(eve.call("GET", "/playbooks/ours/files/workflow.star"), 404, /no playbook/);
    for (const owner of ["team:lab", "user:ada", "team:platform-administrators"]) {
      await assertRefused(tryUpload(eve, "gift", `owner=${owner}`), 403, /playbook:create/);
    }
  });

  await t.step(
    "an id that is taken is replaced only by someone who may, and means to",
    async () => {
      await assertRefused(tryUpload(eve, "ours"), 409, /^the id "ours" is taken; choose another$/);
      await assertRefused(tryUpload(ada, "ours", "replace=false"), 409, /already a playbook/);
      await assertRefused(tryUpload(ada, "ours", "owner=user:ada"), 409, /transfer it/);
      await ada.put("/playbooks/ours/shares/user:eve", { role: "launcher" });
      await assertRefused(tryUpload(eve, "ours"), 403, /playbook:update/);
      await ada.put("/playbooks/ours/shares/user:eve", { role: "editor" });
      assert.equal((await eve.upload("ours", confinedPack("# edited"))).owner, "team:lab");
    },
  );

  await t.step("what is bound to the platform reaches only approved packs", async () => {
    for (const name of ["wide", "hook"]) await admin.post("/secrets", { name, value: name });
    await admin.post("/secrets/wide/bindings", { scope_kind: "platform" });
    const destination = { scope_kind: "platform", projection_kind: "destination" };
    await admin.post("/secrets/hook/bindings", destination);
    await admin.post("/secrets/hook/bindings", { ...destination, projection: "webhook" });
    const run = await bob.launch("ours");
    assert.deepEqual(await suppliesOf(server, run), {
      SLACK_WEBHOOK_URL: "hook",
      REPORT_WEBHOOK_URL: "hook",
    });
    await admin.put("/playbooks/ours/approval", { pack_digest: run.pack_digest });
    assert.equal((await suppliesOf(server, run)).CRUCIBLE_SECRET_WIDE, "wide");
  });

  await t.step("a pack that leaves confinement runs once its digest is approved", async () => {
    const { pack_digest: approved } = await admin.get("/playbooks/ours");
    const { pack_digest, awaits_approval } = await bob.upload("ours", PACK);
    assert.equal(awaits_approval, true);
    const waiting = await admin.get("/playbooks?awaits_approval=true");
    assert.deepEqual(waiting.items.map(({ id }) => id), ["ours"]);
    for (const who of [bob, admin]) {
      await assertRefused(tryLaunch(who, "ours"), 403, /leaves confinement \(.*command/);
    }
    const approve = (who, pack_digest) =>
      who.call("PUT", "/playbooks/ours/approval", { pack_digest });
    await assertRefused(approve(ada, pack_digest), 403, /host-code/);
    await assertRefused(approve(admin, approved), 409, /review it again/);
    assert.partialDeepStrictEqual(await admin.get("/playbooks/ours/exposure"), {
      ...{ pack_digest, approval: null, exposure: { agent: { backend: "command" } } },
    });
    await approve(admin, pack_digest);
    const queued = await bob.launch("ours");
    assert.equal((await eve.upload("copy", PACK)).awaits_approval, true);
    await admin.delete("/playbooks/ours/approval");
    await assert.rejects(suppliesOf(server, queued), /must approve it first/);
  });

  await t.step("the audit log has a playbook's whole life", async () => {
    await ada.delete("/playbooks/ours");
    const { items } = await ada.get("/audit?resource_id=ours&outcome=allowed");
    const told = items.reverse().filter(({ action }) => !/launch|share/.test(action))
      .map(({ actor, note }) => `${actor} ${note.replaceAll(/\b[\da-f]{12}\b/g, "D")}`);
    assert.deepEqual(told, [
      "user:bob registered at D",
      "user:eve replaced D with D",
      "user:admin approved D",
      "user:bob replaced D with D",
      "user:admin approved D",
      "user:admin took back 2 approvals",
      "user:ada deleted at D, with 0 schedules",
    ]);
  });

  await t.step("a member fetches with their own login, and never as the host", async () => {
    await using repo = gitRepo(confinedPack());
    git(folder.dir, "clone", "-q", "--bare", repo.dir, "forge/acme/pack.git");
    const source = { id: "fetched", repo: `${forge.url}/acme/pack.git` };
    const register = (more) => bob.call("POST", "/playbooks", { ...source, ...more });
    for (const path of [repo.dir, `file://${repo.dir}`]) {
      await assertRefused(register({ repo: path }), 422, /give an https URL/);
    }
    await admin.post("/playbooks", { ...source, id: "by-the-hosts-login" });
    await admin.post("/secrets", { name: "forge", value: "forge-token" });
    const login = { scope_kind: "platform", projection_kind: "git", projection: `${forge.url}/` };
    await admin.post("/secrets/forge/bindings", login);
    await assertRefused(register(), 422, /cannot fetch/);
    await bob.post("/secrets", { name: "mine", value: "forge-token" });
    assert.equal((await register({ secret: "mine" })).status, 201);
    const own = { scope_id: "fetched", projection_kind: "git", projection: `${forge.url}/Acme` };
    await bob.post("/secrets/mine/bindings", { scope_kind: "playbook", ...own });
    const again = await register();
    assert.ok(again.status < 300, JSON.stringify(again.body));
  });
  assert.deepEqual(server.errors, []);
});

Deno.test("each way out of confinement is named", async () => {
  const cases = [
    ['goal_file = "goal.md"\n[repo]\nurl = "https://git.invalid/a"\n[[secret]]\nname = "token"'],
    ['goal_file = "../secrets.key"', "it reads ../secrets.key on the host"],
    ['[workspace]\ninject = [{ src = "/etc/x", dst = "x" }]', "it reads /etc/x on the host"],
    ['[repo]\npath = "/srv/code"', "it reads /srv/code on the host"],
    ['[repo]\nurl = "git@git.invalid:a"', "it clones git@git.invalid:a as the host"],
    ['[agent.env]\nPI_CODING_AGENT_DIR = "pi"', "it sets PI_CODING_AGENT_DIR"],
    ['[[secret]]\nname = "ld-preload"', "it sets LD_PRELOAD"],
    ['[[secret]]\nname = "k"\nkind = "file"\npath = "~/.k"', "it writes the secret k to ~/.k"],
    ["[agent.broker]\nenabled = true", "its broker runs on the host"],
    ['[agent.bubblewrap]\nread_only = ["/opt"]', "it opens /opt"],
    ['agent_cmd = "/bin/sh ../agent.sh 2> /dev/null"'],
    ['agent_cmd = "cat /srv/key ~/.netrc"', "it opens /srv/key", "it opens ~/.netrc"],
    ['agent_cmd = "cat ../../key"', "it opens ../../key"],
    ['[confine]\nread_write = ["/srv"]', "it opens /srv"],
    ['[confine]\nhosts = ["data.invalid"]', "it reaches data.invalid"],
    ['[confine]\nenv = ["AWS_*"]', "it reads the host's AWS_*"],
    ['[confine]\nunconfined = ["deploy"]', "its deploy runs on the host"],
    ['[workspace]\nsetup_cmd = "true"', "its setup_cmd runs on the host"],
    ['[agent.api]\nurl = "http://m.invalid"', "it calls http://m.invalid from the host"],
    ['[agent.env]\nANTHROPIC_BASE_URL = "http://m.invalid"', "it sets ANTHROPIC_BASE_URL"],
  ];
  for (const [toml, ...expected] of cases) {
    await using folder = scratch({ "crucible.toml": `[agent]\n${toml}\n` });
    assert.deepEqual(waysOut(await loadManifest(folder.path("crucible.toml"))), expected, toml);
  }
});

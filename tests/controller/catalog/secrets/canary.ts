// One run that is given a secret in every way there is, prints them all, and leaves no trace.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { pathFields } from "../../../../controller/api/operations/operation.ts";
import { OPERATIONS } from "../../../../controller/api/operations/table.ts";
import { ADMIN_TOKEN } from "../../../support/controller.ts";
import { claudeResult, emit, playbook } from "../../../support/fake_harness.ts";
import { startGitServer } from "../../../support/git_server.ts";
import { jsonServer } from "../../../support/json_server.ts";
import { BASE_ENV, crucible, git, gitRepo, scratch, until } from "../../../support/mod.ts";
import { overHttp } from "../../api/operations/transports.ts";
import { assertRefused } from "./support.ts";

/** Every value holds it. */
export const CANARY = "canary-7f3a9c";

/** `home` is the controller's. Its `claude` records what a turn is given. */
export function canaryHost() {
  const folder = scratch({
    "home/.config/other": "the host's own",
    "home/.config/deploy/key": "the host's own",
    "bin/claude": `#!/bin/sh\ncat >/dev/null\nenv >"$(dirname "$0")/../turn.env"\n` +
      `echo "key: $ANTHROPIC_API_KEY" >&2\n${emit(claudeResult())}\n`,
  });
  const env = { HOME: folder.path("home"), PATH: `${folder.path("bin")}:${BASE_ENV.PATH}` };
  return { ...folder, env };
}

function packFor(host, repoUrl) {
  const manifest = `backend = "local"
[repo]\nurl = "${repoUrl}"
[[secret]]\nname = "token"
[[secret]]\nname = "seen"\nenv = "FOR_AGENTS"
[[secret]]\nname = "key"\nkind = "file"\npath = "~/.config/deploy/key"`;
  const use = `env | tee ${host.path("task.env")} >&2; ` +
    `cat ~/.config/deploy/key ~/.config/other private.txt | tee ${host.path("task.files")} >&2; ` +
    `echo "token=$TOKEN" >.npmrc; printf '\\0%s' "$TOKEN" >cache.bin; ` +
    `printf '{"said": "%s"}' "$TOKEN"`;
  const tasks = `use = command(name = "use", run = ${
    JSON.stringify(use)
  }, emits = ["said"], emits_files = [".npmrc", "cache.bin"])
ask = agent(name = "ask", prompt = "Go.", depends_on = [use], required = False)
gate = route(name = "gate", depends_on = [use], min_confidence = 0.5, questions = {"now": noul(ask = "Now?")})
tell = report(name = "tell", destination = {"kind": "slack"}, template = "t.j2", result = use)`;
  return {
    "crucible.toml": playbook(manifest, "")["crucible.toml"],
    "workflow.star": `${tasks}\nworkflow(type = "playbook", tasks = [use, ask, gate, tell])`,
    "t.j2": "It said {{ result.output.said }}",
  };
}

export async function canarySuite(t, server, host) {
  const { admin } = server;
  const env = { CONTROLLER_URL: server.url, CONTROLLER_API_TOKEN: ADMIN_TOKEN };
  const said = [];
  async function crux(line, stdin) {
    const { code, stdout, stderr } = await crucible(["crux", ...line.split(" ")], { env, stdin });
    assert.equal(code, 0, stderr);
    said.push(stdout, stderr);
  }
  const store = async (name, value, more) =>
    said.push(JSON.stringify(await admin.post("/secrets", { name, value, ...more })));
  const bind = (name, body) =>
    admin.post(`/secrets/${name}/bindings`, { scope_id: "deploy", ...body });

  await using slack = jsonServer(() => ({}));
  await using judge = jsonServer(() => ({ answers: { now: { type: "noul", noul: 0.9 } } }));
  await using forge = startGitServer(host.path("forge"), { token: `${CANARY}-git` });
  await using code = gitRepo({ "private.txt": ", private code" });
  await using pack = gitRepo(packFor(host, `${forge.url}/acme/code.git`));
  git(host.dir, "clone", "-q", "--bare", code.dir, "forge/acme/code.git");
  git(host.dir, "clone", "-q", "--bare", pack.dir, "forge/acme/pack.git");
  let run;

  await t.step("a pack is registered from a private repository", async () => {
    const source = { id: "deploy", repo: `${forge.url}/acme/pack.git` };
    await assertRefused(admin.call("POST", "/playbooks", source), 422, /cannot fetch/);
    await store("git", `${CANARY}-wrong`);
    const wrong = admin.call("POST", "/playbooks", { ...source, secret: "git" });
    await assertRefused(wrong, 422, /Authentication failed/);
    said.push((await wrong).body.error);
    await crux("secret-rotate git", `${CANARY}-git\n`);
    await admin.post("/playbooks", { ...source, secret: "git" });
    const login = { projection_kind: "git", projection: `${forge.url}/acme/` };
    await bind("git", { scope_kind: "domain", scope_id: "acme/pack", ...login });
    await admin.post("/playbooks", source);
  });

  await t.step("a run gets its secrets, its login, its models and its destination", async () => {
    await crux("secret-create token", `${CANARY}-token\n`);
    await crux("secret-bind token --scope-id deploy");
    await store("seen", `${CANARY}-seen`, { visibility: "agent_visible" });
    await store("key", `${CANARY}-file\n`, { kind: "file" });
    await store("hook", `${slack.url}/${CANARY}-hook`);
    for (const name of ["seen", "key"]) await bind(name);
    await bind("hook", { projection_kind: "destination" });
    for (const [role, protocol] of [["agent", "messages"], ["decision", "system_one"]]) {
      await store(role, `${CANARY}-${role}`, { kind: "inference_api_key" });
      await admin.post("/providers", {
        ...{ id: role, kind: "custom", endpoint: judge.url, protocol, secret_name: role },
        ...{ default_model: `${role}-model`, price: { input: 1, output: 1 } },
      });
      await admin.put("/config/dispatch-defaults", { role, provider: role });
    }
    run = await admin.ended(await admin.launch("deploy"));
    assert.equal(run.status, "finished", run.reason);

    const given = (name) => host.read(name).split("\n").filter((line) => line.includes(CANARY));
    const seen = `FOR_AGENTS=${CANARY}-seen`;
    assert.deepEqual(given("task.env").sort(), [seen, `TOKEN=${CANARY}-token`]);
    assert.deepEqual(given("turn.env").sort(), [`ANTHROPIC_API_KEY=${CANARY}-agent`, seen]);
    assert.equal(host.read("task.files"), `${CANARY}-file\nthe host's own, private code`);
    assert.equal(host.read("home/.config/deploy/key"), "the host's own");
    assert.equal(judge.requests[0].headers.get("authorization"), `Bearer ${CANARY}-decision`);
    assert.match(JSON.stringify(slack.requests[0].body), /It said \*\*\*/);
    said.push(...[...judge.requests, ...slack.requests].map(({ body }) => JSON.stringify(body)));
  });

  await t.step("what a task wrote is shown masked, and is not reused", async () => {
    const { diff } = await admin.get(`/runs/${run.id}/tasks/use/evidence`);
    assert.match(diff, /^\+token=\*\*\*\n# cache\.bin is left out, since it holds a secret$/m);
    assert.equal(await admin.get(`/runs/${run.id}/files/use%2F.npmrc`), "token=***\n");
    const { rerun: [first] } = await admin.get(`/runs/${run.id}/rerun`);
    assert.deepEqual(first, { task: "use", reason: "what it wrote holds a secret" });
    const again = await admin.ended(await admin.post(`/runs/${run.id}/rerun`));
    assert.deepEqual([again.status, again.tasks[0].reused_from], ["finished", undefined]);
  });

  await t.step("no value is in a reply, a log, an event, the database or its backup", async () => {
    assert.match((await admin.get(`/runs/${run.id}/log`)).text, /TOKEN=\*\*\*/);
    for (const text of said) assertClean(text, "what was said");
    for (const [what, reply] of await everyReply(admin, run)) assertClean(reply, what);
    assertClean(Object.values(server.process.output).join(), "the controller's log");
    const backup = gunzipSync(await (await admin.send("GET", "/backup")).bytes());
    assertClean(backup, "the backup");
    await until(() => readdirSync(join(server.dataDir, "runs")).length === 0);
    for (const entry of readdirSync(server.dataDir, { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      if (entry.isFile()) assertClean(readFileSync(path), path);
    }
  });
}

/** A dump spells `bytea` in hexadecimal. */
export function assertClean(content, what) {
  for (const spelling of [CANARY, Buffer.from(CANARY).toString("hex")]) {
    assert.ok(!content.includes(spelling), `${what} holds a secret's value`);
  }
}

/** Each operation that reads, on each thing here that its path can name. */
async function everyReply(admin, run) {
  const secrets = (await admin.get("/secrets")).items.map(({ id }) => id);
  const inputs = [run.id, "deploy", ...secrets].map((id) => ({ id, key: run.key }))
    .concat(["use", "ask", "gate", "tell"].map((task) => ({ id: run.id, task })));
  const replies = new Map();
  for (const entry of OPERATIONS.filter(({ method }) => method === "GET")) {
    const fields = pathFields(entry);
    for (const all of inputs.filter((input) => fields.every((field) => field in input))) {
      const input = Object.fromEntries(fields.map((field) => [field, all[field]]));
      const what = `${entry.name} ${JSON.stringify(input)}`;
      if (!replies.has(what)) replies.set(what, (await overHttp(admin, entry, input)).text);
    }
  }
  return replies.set("the run's events", await admin.get(`/runs/${run.id}/live`));
}

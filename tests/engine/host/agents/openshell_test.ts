import assert from "node:assert/strict";
import { sandboxPolicy } from "../../../../engine/host/agents/backends/openshell/policy.ts";
import { readdirSync } from "node:fs";
import { parse } from "yaml";
import { callTool, claudeResult, emit, program } from "../../../support/fake_harness.ts";
import { until } from "../../../support/mod.ts";
import { openTestAgent } from "./support.ts";

/** `body` is the image's claude. It may leave notes in $OUT, which is outside the sandbox. */
async function openSandboxed(body, toml = "", { files, env } = {}) {
  const agent = await openTestAgent(`backend = "openshell"\nsandbox_image = "img:1"\n${toml}`, {
    files: { "bin/openshell": `#!/bin/sh\nexec ${program("fake_openshell.ts")} "$@"\n`, ...files },
    env: ({ path }) => ({ FAKE_OPENSHELL: path("gateway"), ...env }),
  });
  const claude = `#!/bin/sh\nOUT='${agent.dir}'\n${body}\n${emit(claudeResult())}\n`;
  agent.write({ "gateway/image/claude": claude });
  return { ...agent, live: () => readdirSync(agent.path("gateway/live")) };
}

Deno.test("G4: a turn's changes come back with its deletions, and its Git hooks do not", async () => {
  await using agent = await openSandboxed(
    `cat >"new é"; chmod +x "new é"; rm -r gone old; echo file >old; ln -s kept link
     cp .hidden copied; echo x >.git/hooks/post-commit`,
    "",
    {
      files: Object.fromEntries(
        ["kept", "gone/a", "old/b", ".hidden", ".git/hooks/x"].map((
          n,
        ) => [`pack/workspace/${n}`, n]),
      ),
    },
  );
  const prompt = "p".repeat(5 << 20);
  const turn = await agent.turn({ prompt });
  assert.equal(turn.ending, "done", turn.note);
  const tree = (name = "") => agent.path("pack/workspace", name);
  assert.deepEqual(
    readdirSync(tree()).sort(),
    [".git", ".hidden", ".keep", "copied", "kept", "link", "new é", "old"],
  );
  assert.equal(agent.read("pack/workspace/new é").length, prompt.length);
  assert.ok(Deno.statSync(tree("new é")).mode & 0o100);
  assert.equal(Deno.readLinkSync(tree("link")), "kept");
  assert.deepEqual(readdirSync(tree(".git/hooks")), ["x"]);
  assert.match(turn.events.find(({ kind }) => kind === "log").text, /DENIED other/);
  assert.deepEqual(agent.live(), []);
});

Deno.test("a session's files move from one sandbox to the next, without the login", async () => {
  await using agent = await openSandboxed(
    `echo "$*" | grep -o -- '--resume s-1' >>~/.claude/projects/s; echo turn >>~/.claude/projects/s
     cat ~/.claude/projects/s ~/.claude/.credentials.json >seen`,
    "",
    { files: { "home/.claude/.credentials.json": "made-up-login" } },
  );
  await agent.turn({ session: { name: "s", turn: 0 } });
  await agent.reopen();
  await agent.turn({ session: { name: "s", turn: 1 } });
  assert.equal(agent.read("pack/workspace/seen"), "turn\n--resume s-1\nturn\nmade-up-login");
  const kept = readdirSync(agent.path("pack/state/agent-state"), { recursive: true });
  assert.ok(!kept.some((name) => name.includes("credentials")));
});

Deno.test("a named sandbox gets only its own image, secrets, relays and egress", async () => {
  await using agent = await openSandboxed(
    'echo "$ONE|$TWO|$CLOUD_KEY|$(cat ~/a)|$(cat ~/b/c)" >seen',
    `resources = { gpus = 2, cpu = "500m", memory = "1Gi" }
     relay = [{ dest = "a", template = "\${env:CLOUD_KEY} \${cmd:echo out} \${file64:f}" },
              { dest = "~/b/c", from_file = "f" }]
     [agent.openshell]
     endpoints = ["a.example.com:443:read-only:rest:enforce"]
     deny_endpoints = ["github.com:443:full"]
     [agent.sandbox.small]
     image = "img:2"\nsecrets = ["two"]\nrelays = ["~/b/c"]\nendpoints = ["b.example.com:80:full"]
     [[secret]]\nname = "one"\n[[secret]]\nname = "two"`,
    {
      files: { "pack/f": "hi" },
      env: { ONE: "first\nsecret", TWO: "second-secret", CLOUD_KEY: "k" },
    },
  );
  const endpoints = () =>
    parse(agent.read("gateway/policy.yaml")).network_policies.crucible.endpoints;
  const hosts = () => endpoints().map(({ host }) => host);
  await agent.turn();
  assert.equal(agent.read("pack/workspace/seen"), "first\nsecret|second-secret||k out aGk=|hi\n");
  assert.deepEqual(endpoints().at(-1), {
    ...{ host: "a.example.com", port: 443, access: "read-only" },
    ...{ protocol: "rest", enforcement: "enforce" },
  });
  assert.ok(hosts().includes("api.anthropic.com") && !hosts().includes("github.com"));
  await agent.turn({ sandbox: "small" });
  assert.equal(agent.read("pack/workspace/seen"), "|second-secret|||hi\n");
  assert.equal(hosts().at(-1), "b.example.com");
  assert.match(
    agent.read("gateway/calls"),
    /--from img:1 .*--cpu 500m --memory 1Gi --gpu 2\n[^]*img:2/,
  );
  assert.doesNotMatch(agent.read("gateway/calls"), /secret/);
});

Deno.test("measure sees the files in the sandbox, and a stopped turn keeps its changes", async () => {
  await using agent = await openSandboxed(
    `echo 3 >value; cat ../.crucible-turn/turn/mcp.json >"$OUT/m"; mv "$OUT/m" "$OUT/mcp"
     until [ -e "$OUT/go" ]; do sleep 0.02; done; echo 4 >value; echo working; sleep 600`,
    `[agent.broker]\nenabled = true\nbind = "127.0.0.1:0"
     [judge]\nmeasure_cmd = 'echo "{\\"valid\\": true, \\"score\\": $(cat value)}"'\ndirection = "lower"`,
  );
  const stop = new AbortController();
  const turn = agent.turn({ signal: stop.signal, onLine: () => stop.abort() });
  await until(() => agent.exists("mcp"));
  const { url, headers } = JSON.parse(agent.read("mcp")).mcpServers.broker;
  assert.match(agent.read("gateway/policy.yaml"), /host: host.containers.internal/);
  const server = {
    url: url.replace("host.containers.internal", "127.0.0.1"),
    token: headers.Authorization.slice(7),
  };
  assert.equal((await callTool(server, "measure")).reading.score, 3);
  agent.write({ go: "" });
  assert.equal((await turn).ending, "aborted");
  assert.equal(agent.read("pack/workspace/value"), "4\n");
  assert.deepEqual(agent.live(), []);
});

Deno.test("a sandbox is deleted after a failed step, or else by the next run", async () => {
  await using agent = await openSandboxed("rm .keep");
  agent.write({ "gateway/fail": "download" });
  const { ending, note } = await agent.turn();
  assert.deepEqual([ending, agent.live(), agent.exists("pack/workspace/.keep")], [
    "transport",
    [],
    true,
  ]);
  assert.match(note, /download failed.*gateway unavailable/);

  Deno.removeSync(agent.path("gateway/image/claude"));
  agent.write({ "gateway/fail": "delete" });
  assert.match((await agent.turn()).note, /image has no claude/);
  assert.equal(agent.live().length, 1);
  agent.write({ "gateway/fail": "" });
  await agent.reopen();
  await agent.turn();
  assert.deepEqual(agent.live(), []);
});

Deno.test("a check names a missing openshell command and image", async () => {
  await using agent = await openTestAgent('backend = "openshell"', { env: { PATH: "/nowhere" } });
  assert.match((await agent.check()).problems.join("\n"), /not on PATH.*\n.*sandbox_image/);
});

Deno.test("a read-only endpoint is enforced, [confine] hosts are allowed, and a bare image is the user's", async () => {
  await using agent = await openTestAgent(
    `backend = "openshell"\nsandbox_image = "mine"\n[agent.openshell]
     endpoints = ["a.example.com:443:read-only"]\n[confine]\nhosts = ["b.example.com"]`,
    {
      files: {
        "bin/openshell": `#!/bin/sh\nexec ${program("fake_openshell.ts")} "$@"\n`,
        "gateway/image/claude": `#!/bin/sh\n${emit(claudeResult())}\n`,
      },
      env: ({ path }) => ({ FAKE_OPENSHELL: path("gateway") }),
    },
  );
  assert.equal((await agent.turn()).ending, "done");
  assert.match(agent.read("gateway/calls"), /--from mine:latest [^]* \/bin\/bash tar\n/);
  const { endpoints } = parse(agent.read("gateway/policy.yaml")).network_policies.crucible;
  const entry = (name) => endpoints.find(({ host }) => host === name);
  assert.deepEqual(entry("a.example.com"), {
    ...{ host: "a.example.com", port: 443, access: "read-only" },
    ...{ protocol: "rest", enforcement: "enforce" },
  });
  for (const host of ["b.example.com", "platform.claude.com", "*-aiplatform.googleapis.com"]) {
    assert.equal(entry(host).port, 443);
  }
});

Deno.test("a login that a turn refreshed comes back, unless it is none or the user's has changed", async () => {
  const [login, file] = ["home/.claude/.credentials.json", "~/.claude/.credentials.json"];
  const cases = [
    [`echo '{"token": 2}' >${file}`, '{"token": 2}\n'],
    [`echo '{"token": 2}' >~/new; mv ~/new ${file}; exit 1`, '{"token": 2}\n'],
    [`echo '{}' >${file}`, '{"token": 1}'],
    [`echo '{"token": 2}' >${file}; echo '{"token": 3}' >"$OUT/${login}"`, '{"token": 3}\n'],
  ];
  for (const [body, expected] of cases) {
    await using agent = await openSandboxed(body, "", { files: { [login]: '{"token": 1}' } });
    await agent.turn();
    assert.equal(agent.read(login), expected, body);
  }
});

Deno.test("a model at an IPv6 address is in the policy", () => {
  const openshell = { endpoints: [], deny_endpoints: [], read_only_paths: [] };
  const agent = { openshell: { ...openshell, binaries: ["/bin/claude"], deny_binaries: [] } };
  const turn = { harness: { name: "claude" }, urls: ["http://[2001:db8::1]:8000/v1"] };
  const { network_policies } = sandboxPolicy({ agent, confine: { hosts: [] } }, turn);
  assert.deepEqual(network_policies.crucible.endpoints, [
    { host: "2001:db8::1", port: 8000, access: "full" },
  ]);
});

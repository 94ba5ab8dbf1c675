// The real harnesses in the default sandbox, with made-up keys and logins, against servers on loopback.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { forwardTo, listen } from "../../engine/host/confine/sockets.ts";
import { claudeResult, emit } from "../support/fake_harness.ts";
import { fakeModel } from "../support/fake_model.ts";
import { privateAuthority } from "./support/certificates.ts";
import { confinedFolder, confinedPlaybook } from "./support/confined.ts";
import { CODEX_CONFIG, INSTALL, OFFLINE_ENV, offlineEnv } from "./support/harnesses.ts";
import { under, USERS } from "./support/users.ts";

const KEY = "made-up-model-key";
const user = USERS.at(-1);
const ONE_TASK = 'work = agent(name = "work", prompt = "Work.")';
const DONE = "echo '{}' >PLAN_TASK_RESULT.json";
const OFFLINE = `[agent.env]\n${
  Object.entries(OFFLINE_ENV).map(([k, v]) => `${k} = "${v}"`).join("\n")
}`;
const once = (shell) => ({ results }) => results.length > 0 ? { text: "Done." } : { shell };

async function play(agent, { tasks = ONE_TASK, more = "", files, ...options }) {
  const pack = under("pack", confinedPlaybook(`${agent}\n${OFFLINE}\n${more}`, tasks));
  const folder = await confinedFolder(user, { ...pack, ...files }, options);
  const { code, output } = await folder.run("plan", "run", "--max-cost", "none");
  assert.equal(code, 0, output);
  return { ...folder, output };
}

const KEYED = [
  ["claude", "claude-sonnet-4-6", "ANTHROPIC"],
  ["codex", "gpt-5.6-sol", "OPENAI"],
  ["opencode", "anthropic/claude-sonnet-4-6", "ANTHROPIC"],
  ["pi", "anthropic/claude-sonnet-4-6", "ANTHROPIC"],
];

for (const [name, modelName, provider] of KEYED) {
  Deno.test(`${name}'s calls carry the user's key, which nothing in its sandbox holds`, async () => {
    await using model = fakeModel(
      once(`cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline >seen; ${DONE}`),
    );
    await using folder = await play(`harness = "${name}"\nmodel = "${modelName}"`, {
      path: await INSTALL[name](),
      files: { "home/.codex/config.toml": CODEX_CONFIG },
      env: {
        ...offlineEnv(model),
        [`${provider}_API_KEY`]: KEY,
        [`${provider}_BASE_URL`]: model.url + (provider === "OPENAI" ? "/v1" : ""),
      },
    });
    assert.deepEqual(new Set(model.requests.map(({ key }) => key)), new Set([KEY]));
    assert.match(folder.read("pack/workspace/seen"), /_API_KEY=crucible-/);
    assert.ok(!folder.read("pack/workspace/seen").includes(KEY));
    assert.ok(folder.events("task_result")[0].cost_usd > 0);
    assert.doesNotMatch(folder.output, /blocked/);
  });
}

/** The user's own proxy, which serves these hosts itself. So nothing leaves the machine. */
async function standIn(hosts, answer) {
  await using stack = new AsyncDisposableStack();
  const authority = stack.use(await privateAuthority(hosts));
  const { cert, key } = authority;
  const tls = stack.use(
    Deno.serve({ hostname: "127.0.0.1", port: 0, cert, key, onListen() {} }, answer),
  );
  const proxy = stack.use(
    await listen({ host: "127.0.0.1", port: 0 }, (peer) =>
      peer.once("data", () => {
        peer.write("HTTP/1.1 200 OK\r\n\r\n");
        forwardTo({ host: "127.0.0.1", port: tls.addr.port })(peer);
      })),
  );
  for (const path of [authority.dir, authority.file]) Deno.chmodSync(path, 0o755);
  const env = {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.port}`,
    NODE_EXTRA_CA_CERTS: authority.file,
  };
  const owned = stack.move();
  return { env, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

const toModel = (model, { method, headers }, body) =>
  fetch(`${model.url}/v1/messages`, {
    method,
    body,
    headers: { authorization: headers.get("authorization") },
  });

Deno.test("claude turns that start at once refresh an expired login once", async () => {
  await using model = fakeModel(once(DONE));
  const refreshes = [];
  await using outside = await standIn(
    ["platform.claude.com", "api.anthropic.com"],
    async (request) => {
      const { pathname } = new URL(request.url);
      if (pathname === "/v1/messages") return toModel(model, request, await request.text());
      if (pathname !== "/v1/oauth/token") return new Response(null, { status: 404 });
      refreshes.push((await request.json()).refresh_token);
      if (refreshes.length > 1) return Response.json({ error: "invalid_grant" }, { status: 400 });
      // Long enough for the other turns to find the login still expired.
      await sleep(4000);
      return Response.json({
        access_token: "second",
        refresh_token: "second-refresh",
        expires_in: 28800,
        scope: "user:inference",
      });
    },
  );
  const tokens = {
    accessToken: "first",
    refreshToken: "first-refresh",
    scopes: ["user:inference"],
  };
  const login = (expiresAt) => JSON.stringify({ claudeAiOauth: { ...tokens, expiresAt } });
  await using folder = await play("", {
    // It expires only after the run's first check, which would have refreshed it.
    more: '[workspace]\nsetup_cmd = "mkdir workspace && cp expired ~/.claude/.credentials.json"',
    tasks: ["a", "b", "c"].map((name) =>
      `${name} = agent(name = "${name}", prompt = "Work.", isolated = True)`
    ).join("\n"),
    path: await INSTALL.claude(),
    files: {
      "home/.claude/.credentials.json": login(Date.now() + 3600_000),
      "pack/expired": login(1),
    },
    env: outside.env,
  });
  assert.deepEqual(refreshes, ["first-refresh"]);
  assert.deepEqual(new Set(model.requests.map(({ key }) => key)), new Set(["second"]));
  assert.match(folder.read("home/.claude/.credentials.json"), /second-refresh/);
});

Deno.test("claude reaches a regional Vertex host with the user's gcloud login", async () => {
  await using model = fakeModel(once(DONE));
  const hosts = ["oauth2.googleapis.com", "us-east5-aiplatform.googleapis.com"];
  await using outside = await standIn(hosts, async (request) => {
    const body = await request.text();
    if (!request.url.includes("oauth2")) return toModel(model, request, body);
    return Response.json({
      access_token: new URLSearchParams(body).get("refresh_token") + "-access",
      expires_in: 3600,
    });
  });
  const login = {
    type: "authorized_user",
    client_id: "a",
    client_secret: "b",
    refresh_token: "made-up",
  };
  await using _ = await play("", {
    more: 'METADATA_SERVER_DETECTION = "none"',
    path: await INSTALL.claude(),
    files: { "home/.config/gcloud/application_default_credentials.json": JSON.stringify(login) },
    env: {
      ...outside.env,
      CLAUDE_CODE_USE_VERTEX: "1",
      CLOUD_ML_REGION: "us-east5",
      ANTHROPIC_VERTEX_PROJECT_ID: "p",
      GOOGLE_CLOUD_PROJECT: "p",
    },
  });
  assert.equal(model.requests.at(-1).key, "made-up-access");
});

Deno.test("claude signs its Bedrock calls with the profile in use", async () => {
  const signed = [];
  await using outside = await standIn([
    "bedrock-runtime.eu-west-1.amazonaws.com",
    "bedrock.eu-west-1.amazonaws.com",
  ], ({ url, headers }) => {
    if (url.includes("bedrock-runtime")) signed.push(headers.get("authorization"));
    return Response.json({ message: "made-up refusal" }, { status: 400 });
  });
  await using folder = await confinedFolder(user, {
    ...under(
      "pack",
      confinedPlaybook(`timeout = "90s"\n${OFFLINE}\nAWS_EC2_METADATA_DISABLED = "true"`, ONE_TASK),
    ),
    "home/.claude/settings.json": JSON.stringify({
      env: { CLAUDE_CODE_USE_BEDROCK: "1", AWS_PROFILE: "work", AWS_REGION: "eu-west-1" },
    }),
    "home/.aws/credentials":
      "[work]\naws_access_key_id = MADEUP\naws_secret_access_key = made-up\n",
  }, { path: await INSTALL.claude(), env: outside.env });
  const { output } = await folder.run("plan", "run");
  assert.match(signed[0] ?? output, /Credential=MADEUP\/\d+\/eu-west-1\/bedrock/);
});

Deno.test("a turn gets one AWS profile on Bedrock, and none otherwise", async () => {
  const seen = async (env) => {
    await using folder = await play("", {
      files: {
        "home/.aws/config": "[profile work]\nsource_profile = base\n[profile admin]\nregion = x\n",
        "home/.aws/credentials": "[base]\nkey = wanted\n[admin]\nkey = canary\n",
        "home/bin/claude": `#!/bin/sh\ncat ~/.aws/* >seen; env | grep ^AWS_S >>seen; ${DONE}; ${
          emit(claudeResult())
        }`,
      },
      path: ["home/bin"],
      env: { AWS_PROFILE: "work", AWS_SESSION_TOKEN: "t", ...env },
    });
    return folder.read("pack/workspace/seen");
  };
  assert.equal(await seen({}), "");
  assert.equal(
    await seen({ CLAUDE_CODE_USE_BEDROCK: "1" }),
    "[profile work]\nsource_profile = base\n[base]\nkey = wanted\nAWS_SESSION_TOKEN=t\n",
  );
});

Deno.test("a hermes that lies in ~/.hermes runs, without the rest of that folder", async () => {
  await using folder = await confinedFolder(user, {
    ...under("pack", confinedPlaybook('harness = "hermes"', ONE_TASK)),
    "home/.hermes/.env": "KEY=made-up",
    "home/.hermes/sessions/old": "canary",
    "home/.hermes/hermes-agent/main.sh":
      `ls -A ~/.hermes >seen; echo x >>~/.hermes/.env; ${DONE}; ${
        emit({ type: "result", text: "Done." })
      }`,
    "home/.hermes/hermes-agent/venv/bin/hermes":
      "#!/bin/sh\nexec sh ~/.hermes/hermes-agent/main.sh",
  }, { path: ["home/.local/bin"] });
  await folder.shell(
    "mkdir -p ~/.local/bin && ln -s ~/.hermes/hermes-agent/venv/bin/hermes ~/.local/bin",
  );
  const { code, output } = await folder.run("plan", "run");
  assert.equal(code, 0, output);
  assert.equal(folder.read("pack/workspace/seen"), ".env\nhermes-agent\n");
  assert.equal(folder.read("home/.hermes/.env"), "KEY=made-up");
});

// The `sandbox` backend: the host's own programs, confined as the pack's commands are.

import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { own } from "../../../../dsl/json.ts";
import { HARNESS_TABLE } from "../../../../dsl/plan/harnesses.ts";
import { type Env, filterEnv } from "../../../base/env.ts";
import { blockedText } from "../../../journal/blocked.ts";
import { endpointText, urlEndpoint } from "../../../pack/manifest/endpoint.ts";
import { ConfinedProcesses } from "../../confine/confined.ts";
import { looksSecret } from "../../confine/environment.ts";
import { madeDir, mount } from "../../confine/mount.ts";
import { forwardTo } from "../../confine/sockets.ts";
import { temporaryDir } from "../../workspace/files.ts";
import { Gateway } from "../gateway.ts";
import type { Harness, Place } from "../harnesses/types.ts";
import { secretVariables } from "../secrets.ts";
import type { AgentContext } from "../types.ts";
import { cloudAccess } from "./clouds.ts";
import { configuredUrls, harnessMounts, harnessVariables } from "./harness_mounts.ts";
import { checkOnHost, hostEnvironment, writeLaunchFiles } from "./local.ts";
import type { Backend, Job } from "./types.ts";

export function sandboxBackend(context: AgentContext): Backend {
  const { manifest: { agent }, processes } = context;
  if (!(processes instanceof ConfinedProcesses)) throw new Error("the run is not confined");
  const host: Env = { ...hostEnvironment(context), HOME: processes.home };
  return {
    shields: true,
    async check(harness) {
      const online = harness.profile || agent.broker.enabled || agent.mcp.length > 0;
      return [
        ...online && !agent.bubblewrap.network
          ? ["[agent.bubblewrap].network = false cuts the agent off from its model and MCP servers"]
          : [],
        ...await checkOnHost(context, harness, host),
        ...keychainProblem(context, harness, { ...host, ...agent.env }),
      ];
    },
    run: (job) => runTurn(context, processes, host, job),
  };
}

async function runTurn(context: AgentContext, processes: ConfinedProcesses, host: Env, job: Job) {
  const { manifest: { agent }, inference: { agent: binding }, secrets } = context;
  const { harness, dir: tree } = job;
  const { HOME } = host;
  // A bound model is reached through the gateway alone, so the turn needs no other key or host.
  const isBound = Boolean(binding?.url || binding?.key_env);
  using scratch = temporaryDir();
  await using gateway = new Gateway(job.meter);
  using apart = processes.networkApart(tree);
  const { platform } = apart ?? processes;
  using door = await platform.door(forwardTo({ host: "127.0.0.1", port: gateway.port }));
  const cloud = isBound ? undefined : cloudAccess(harness, { ...host, ...job.env }, HOME);
  const env: Env = {
    ...harness.profile?.offline,
    ...filterEnv(
      harnessVariables(context, harness, host),
      (name) => !(isBound && looksSecret(name)),
    ),
    ...secretVariables(secrets.all.filter(({ forAgents }) => forAgents)),
    ...job.env,
    ...cloud?.env,
    HOME,
    PWD: tree,
  };
  const configured = isBound ? [] : configuredUrls(harness, host);
  const state = join(processes.paths.stateDir, "agent-state", harness.name);
  const place: Place = {
    turnDir: madeDir(scratch.path, "turn"),
    keptDir: madeDir(state, "kept"),
    conversations: join(state, "conversations"),
    env,
    root: Deno.uid() === 0,
    // A server in the user's settings beats ours, and would be sent the stand-in for a key.
    shield: configured.length > 0 ? undefined : (real) => gateway.shield(real, door.port),
  };
  const planned = job.launch(place);
  writeLaunchFiles(place.turnDir, planned);
  const cloudDir = madeDir(scratch.path, "cloud");
  writeLaunchFiles(cloudDir, { files: cloud?.files });
  const homes = { host, inside: env, state, scratch: scratch.path, logsIn: !isBound };
  const needs = harnessMounts(harness, homes);
  const whole = { ...env, ...planned.env, ...needs.env };
  const urls = Object.entries(whole).filter(([name]) => name.endsWith("_BASE_URL"))
    .map(([, url]) => url).filter((url) => URL.canParse(url)).concat(configured).map(urlEndpoint)
    .filter(({ port }) => port !== door.port);
  const hosts = isBound ? [] : [
    ...own(HARNESS_TABLE, harness.name)?.hosts ?? [],
    ...cloud!.hosts,
    ...urls.map(endpointText),
  ];
  const options = { ...job.supervision, cwd: tree, env: whole, stdin: planned.stdin };
  const exit = await processes.runIn(planned.argv, options, {
    occupant: "turn",
    step: "agent",
    tree,
    command: harness.profile ? "" : agent.agent_cmd ?? "",
    mounts: [
      mount("write", place.keptDir),
      mount("write", place.turnDir),
      ...needs.mounts,
      ...Object.keys(cloud?.files ?? {}).map((name) =>
        mount("read", join(HOME, name), join(cloudDir, name))
      ),
      ...processes.paths.listed("agent.bubblewrap", agent.bubblewrap, tree),
    ],
    hosts: agent.bubblewrap.network ? hosts : null,
    servers: agent.bubblewrap.network ? job.urls.map(urlEndpoint) : [],
    platform,
    doors: [door.port],
    onBlocked: (blocked) => job.log(blockedText(blocked)),
  });
  if (exit.ending === "spawn_failed") throw new UserError(exit.hint!);
  return exit;
}

/** On macOS claude keeps its login in the keychain, which holds the user's other secrets too. */
function keychainProblem({ inference }: AgentContext, { name }: Harness, env: Env): string[] {
  const hasKey = inference.agent?.url || inference.agent?.key_env ||
    Object.keys(env).some((it) =>
      /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+))$/.test(it)
    );
  if (Deno.build.os !== "darwin" || name !== "claude" || hasKey) return [];
  return [
    "a sandbox cannot read claude's login from the keychain: run `claude setup-token`, and set CLAUDE_CODE_OAUTH_TOKEN",
  ];
}

// The `local` and `command` backends: on this machine, as this user, with no isolation.

import { join } from "node:path";
import { filterEnv } from "../../../base/env.ts";
import type { Exit } from "../../../base/process/mod.ts";
import { temporaryDir } from "../../workspace/files.ts";
import type { Launch } from "../harnesses/types.ts";
import { withSecrets } from "../secrets.ts";
import type { AgentContext } from "../types.ts";
import { writeLaunchFiles } from "./launch_files.ts";
import type { Backend, Job } from "./types.ts";

/** What the engine's tracing and an outer run leave behind would mislead the agent. */
const NOT_INHERITED = /^(TRACEPARENT|TRACESTATE|CRUCIBLE_(PROMPT|AGENT_SESSION\w*))$/;

/** The environment of a turn on this machine, before the pack adds to it. */
export function hostEnvironment({ processes, secrets }: AgentContext): Record<string, string> {
  const env = withSecrets(processes.env, secrets, "agent");
  return filterEnv(env, (name) => !NOT_INHERITED.test(name));
}

/** Runs a launch in the job's tree, with exactly the launch's environment. */
export function runOnHost(
  { processes }: AgentContext,
  { dir, timeoutMs, logFile, onLine, signal }: Job,
  { argv, env, stdin }: Launch,
): Promise<Exit> {
  const following = { timeoutMs, logFile, onLine, signal };
  return processes.run(argv, { cwd: dir, env, clearEnv: true, stdin, ...following });
}

export function localBackend(context: AgentContext): Backend {
  return {
    async check(harness) {
      if (!harness.profile) return [];
      const { checkOnHost } = await import("./host_check.ts");
      return await checkOnHost(context, harness, hostEnvironment(context));
    },

    async run(job) {
      const { harness, dir, env: added, launch } = job;
      using turnDir = temporaryDir();
      const env = { ...hostEnvironment(context), ...added, PWD: dir };
      const keptDir = join(context.stateDir, "agent-state");
      const conversations = harness.profile?.files({ HOME: "/", ...env }).conversations;
      const root = Deno.uid() === 0;
      const planned = launch({ turnDir: turnDir.path, keptDir, env, root, conversations });
      if (planned.links) Deno.mkdirSync(keptDir, { recursive: true, mode: 0o700 });
      writeLaunchFiles(turnDir.path, planned);
      return await runOnHost(context, job, { ...planned, env: { ...env, ...planned.env } });
    },
  };
}

// The `local` and `command` backends: on this machine, as this user, with no isolation.

import { join } from "node:path";
import { filterEnv } from "../../../base/env.ts";
import { temporaryDir } from "../../workspace/files.ts";
import { withSecrets } from "../secrets.ts";
import type { AgentContext } from "../types.ts";
import { writeLaunchFiles } from "./launch_files.ts";
import type { Backend } from "./types.ts";

/** What the engine's tracing and an outer run leave behind would mislead the agent. */
const NOT_INHERITED = /^(TRACEPARENT|TRACESTATE|CRUCIBLE_(PROMPT|AGENT_SESSION\w*))$/;

/** The environment of a turn on this machine, before the pack adds to it. */
export function hostEnvironment({ processes, secrets }: AgentContext): Record<string, string> {
  const env = withSecrets(processes.env, secrets, "agent");
  return filterEnv(env, (name) => !NOT_INHERITED.test(name));
}

export function localBackend(context: AgentContext): Backend {
  return {
    async check(harness) {
      if (!harness.profile) return [];
      const { checkOnHost } = await import("./host_check.ts");
      return await checkOnHost(context, harness, hostEnvironment(context));
    },

    async run(job) {
      const { harness, dir, env: added, launch, timeoutMs, logFile, onLine, signal } = job;
      using turnDir = temporaryDir();
      const env = { ...hostEnvironment(context), ...added, PWD: dir };
      const keptDir = join(context.stateDir, "agent-state");
      const conversations = harness.profile?.files({ HOME: "/", ...env }).conversations;
      const root = Deno.uid() === 0;
      const planned = launch({ turnDir: turnDir.path, keptDir, env, root, conversations });
      if (planned.links) Deno.mkdirSync(keptDir, { recursive: true, mode: 0o700 });
      writeLaunchFiles(turnDir.path, planned);
      return await context.processes.run(planned.argv, {
        cwd: dir,
        env: { ...env, ...planned.env },
        clearEnv: true,
        stdin: planned.stdin,
        timeoutMs,
        logFile,
        onLine,
        signal,
      });
    },
  };
}

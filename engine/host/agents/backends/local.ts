// The `local` and `command` backends: on this machine, as this user, with no isolation.

import { tmpdir } from "node:os";
import { join } from "node:path";
import { filterEnv } from "../../../base/env.ts";
import { withFolder } from "../../../base/files.ts";
import { findProgram } from "../../../base/process/find_program.ts";
import { temporaryDir } from "../../workspace/files.ts";
import type { Harness, Launch } from "../harnesses/types.ts";
import { withSecrets } from "../secrets.ts";
import type { AgentContext } from "../types.ts";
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
    check: (harness) => checkOnHost(context, harness, hostEnvironment(context)),

    async run(job) {
      const { harness, dir, env: added, launch, supervision } = job;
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
        ...supervision,
      });
    },
  };
}

const PROBE_TIMEOUT_MS = 30_000;

export async function checkOnHost(
  { manifest: { agent }, processes, inference: { agent: binding } }: AgentContext,
  { name, program = name, profile }: Harness,
  base: Record<string, string>,
): Promise<string[]> {
  if (!profile) return [];
  const env: Record<string, string> = { HOME: "/", ...base, ...agent.env };
  if (!findProgram(program, env.PATH)) {
    return [`the ${program} harness is not on PATH; to install it: ${profile.install}`];
  }
  if (binding?.url || binding?.key_env) return [];
  const fix = await profile.missingLogin({
    env,
    agent,
    async ask(...args) {
      const options = { cwd: tmpdir(), env, clearEnv: true, timeoutMs: PROBE_TIMEOUT_MS };
      const { stdout, stderr } = await processes.run([name, ...args], options);
      return stdout + stderr;
    },
  });
  return fix ? [`the ${name} harness is not logged in: ${fix}`] : [];
}

export function writeLaunchFiles(
  dir: string,
  { files = {}, links = {} }: Pick<Launch, "files" | "links">,
): void {
  for (const [name, text] of Object.entries(files)) {
    Deno.writeTextFileSync(withFolder(join(dir, name)), text, { mode: 0o600 });
  }
  for (const [name, target] of Object.entries(links)) {
    Deno.symlinkSync(target, withFolder(join(dir, name)));
  }
}

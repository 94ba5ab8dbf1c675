// Whether a harness is installed on this machine, and logged in.

import { tmpdir } from "node:os";
import { findProgram } from "../../../base/process/find_program.ts";
import type { Harness } from "../harnesses/types.ts";
import type { AgentContext } from "../types.ts";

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

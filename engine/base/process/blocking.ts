import type { Captured } from "./types.ts";

/** Runs a trusted helper of a few milliseconds where the caller cannot wait. `env` is all it gets. */
export function captureBlocking(
  [program, ...args]: string[],
  env: Record<string, string>,
): Captured {
  return new Deno.Command(program, { args, env, clearEnv: true, stdin: "null" }).outputSync();
}

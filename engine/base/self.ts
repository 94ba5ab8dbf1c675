import { fileURLToPath } from "node:url";
import { BUNDLED } from "./assets.ts";

/** The words that start this same Crucible again: compiled, from a build, or from a checkout. */
export function selfCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
  const entry = BUNDLED
    ? ["--no-config", "--no-lock", path("main.js")]
    : ["--config", path("../../deno.json"), path("../../main.ts")];
  return [Deno.execPath(), "run", "--allow-all", "--quiet", ...entry];
}

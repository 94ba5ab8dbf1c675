import { dirname, join } from "node:path";
import type { StepId } from "../../journal/events.ts";
import { logPath } from "../../journal/paths.ts";
import type { Host } from "./host.ts";

/** Where the step's output is logged, with its folder made. */
export function logFileOf({ stateDir }: Host, id: StepId): string | undefined {
  if (stateDir === undefined) return;
  const file = join(stateDir, logPath(id));
  Deno.mkdirSync(dirname(file), { recursive: true });
  return file;
}

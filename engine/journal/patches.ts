// A finished run's commits as patches in its state folder, so that a rerun needs nothing else.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PATCHES_DIR, planOf, type RunState, START_FILE } from "./mod.ts";

const INDEX_FILE = "tasks.json";

export async function writePatches(
  stateDir: string,
  state: RunState,
  exportPatches: (commits: string[]) => Promise<Uint8Array[]>,
): Promise<void> {
  const rows = [...planOf(state)!.rows.values()].filter((row) => row.commit && !row.draft);
  const patches = await exportPatches(rows.map((row) => row.commit!));
  const dir = join(stateDir, PATCHES_DIR);
  rmSync(dir, { recursive: true, force: true });
  Deno.mkdirSync(dir);
  patches.forEach((patch, index) => Deno.writeFileSync(join(dir, patchName(index)), patch));
  Deno.writeTextFileSync(join(dir, START_FILE), JSON.stringify(state.start));
  Deno.writeTextFileSync(join(dir, INDEX_FILE), JSON.stringify(rows.map((row) => row.task)));
}

/** By row name. */
export function readPatches(stateDir: string): Map<string, Uint8Array> {
  const dir = join(stateDir, PATCHES_DIR);
  if (!existsSync(join(dir, INDEX_FILE))) return new Map();
  const tasks: string[] = JSON.parse(Deno.readTextFileSync(join(dir, INDEX_FILE)));
  return new Map(
    tasks.map((task, index) => [task, Deno.readFileSync(join(dir, patchName(index)))]),
  );
}

function patchName(index: number): string {
  return `${String(index).padStart(6, "0")}.patch`;
}

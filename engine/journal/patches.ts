// A finished run's commits as patches in its state folder, so that a rerun needs nothing else.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { MASKED_DIR } from "./layout.ts";
import { filesPath } from "./paths.ts";
import { PATCHES_DIR, planOf, type RunState, START_FILE } from "./mod.ts";

const INDEX_FILE = "tasks.json";
/** The tasks whose commit or files hold a secret. What is passed on of them is masked. */
export const WITH_SECRETS_FILE = `${PATCHES_DIR}/with-secrets.json`;
export const MASKED_PATCH = "# Secrets are masked here, so this patch cannot be applied.\n";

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
  const isMasked = (patch: Uint8Array) =>
    new TextDecoder().decode(patch.subarray(0, MASKED_PATCH.length)) === MASKED_PATCH;
  const withSecrets = [
    ...rows.filter((_, index) => isMasked(patches[index])),
    ...planOf(state)!.rows.values().filter((row) =>
      row.files && existsSync(join(stateDir, MASKED_DIR, filesPath(row, row)))
    ),
  ].map(({ node }) => node);
  if (withSecrets.length === 0) return;
  Deno.writeTextFileSync(join(stateDir, WITH_SECRETS_FILE), JSON.stringify(withSecrets));
}

export function tasksWithSecrets(stateDir: string): string[] {
  const path = join(stateDir, WITH_SECRETS_FILE);
  return existsSync(path) ? JSON.parse(Deno.readTextFileSync(path)) : [];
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

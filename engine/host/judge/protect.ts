// What a candidate may not change, because its verdict rests on it.

import { clip, listSome } from "../../base/text/format.ts";
import { anyCovers, literalGlob } from "../../pack/globs.ts";
import { judgeFiles } from "../../pack/judge_files.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import type { Workspace } from "../workspace/mod.ts";
import { judgeCommand } from "./measure.ts";

const NAMED_PATHS = 5;

/** Whatever `protect` names, and whatever `edit` does not. */
export interface Fence {
  protect: string[];
  /** Empty for no limit. */
  edit: string[];
  /** The pack has tests, so those that Rust keeps inside source files must stay as they are. */
  inlineTests?: boolean;
}

export function isFenced({ protect, edit }: Fence, path: string): boolean {
  return anyCovers(protect, path) || edit.length > 0 && !anyCovers(edit, path);
}

export function hasFence({ protect, edit, inlineTests = false }: Fence): boolean {
  return protect.length + edit.length > 0 || inlineTests;
}

/** Without a `protect` key, the scripts that the judge's commands run in `base` are protected. */
export async function fenceFor(
  { judge, workspace: { cwd } }: Manifest,
  workspace: Workspace,
  base: string,
): Promise<Fence> {
  if (!judge) return { protect: [], edit: [] };
  const { protect, edit, test_cmd: test } = judge;
  const inlineTests = test !== undefined && protect?.length !== 0;
  if (protect) return { protect, edit, inlineTests };
  const files = {
    paths: await workspace.filesOf(base),
    read: (path: string) => workspace.textOf(base, path),
  };
  const found = await judgeFiles(files, { bench: judgeCommand(judge), test, cwd });
  return {
    protect: found.filter((path) => !edit.includes(path)).map(literalGlob),
    edit,
    inlineTests,
  };
}

/** Why a candidate that touched these paths must not be measured, if it must not. */
export function protectRefusal(fence: Fence, paths: string[]): string | undefined {
  const all = [...new Set(paths)].filter((path) => isFenced(fence, path));
  if (all.length === 0) return;
  const locked = all.filter((path) => anyCovers(fence.protect, path));
  const hit = locked.length > 0 ? locked : all;
  const named = listSome(hit.map((path) => clip(path, 200)), NAMED_PATHS);
  return locked.length > 0
    ? `touched the protected ${hit.length > 1 ? "paths" : "path"} ${named}`
    : `touched ${named}, but only ${fence.edit.join(", ")} may change`;
}

/** The same for a change from the tree `from` to `to`, whose `paths` may also hold tests. */
export async function changeRefusal(
  { fence, workspace }: { fence: Fence; workspace: Workspace },
  { from, to, paths }: { from: string; to: string; paths: string[] },
): Promise<string | undefined> {
  const refusal = protectRefusal(fence, paths);
  if (refusal || !fence.inlineTests) return refusal;
  for (const path of paths.filter((path) => path.endsWith(".rs"))) {
    const before = rustTests(await workspace.textOf(from, path));
    const after = before.length > 0 ? rustTests(await workspace.textOf(to, path)) : [];
    if (before.some((test) => !after.includes(test))) {
      return `changed the protected tests inside ${clip(path, 200)}`;
    }
  }
}

/** Each test module or function with its attributes, up to the line that closes it. */
function rustTests(source: string): string[] {
  const item =
    /^([ \t]*)(?:#\[.*\n\1)*#\[(?:cfg\((?:all\()?test\b|test\]|bench\])(?:.*[;}][ \t]*$|[^]*?^\1(?:\}|\S.*[;}][ \t]*$))/gm;
  return [...source.replaceAll("\r", "").matchAll(item)].map(([text]) => text.replace(/\s+/g, ""));
}

// What the agent could change about how it is judged, or see of the holdout.

import { existsSync } from "node:fs";
import { isAbsolute, join, normalize, resolve } from "node:path";
import { listedPath } from "../../host/confine/pack_paths.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { shellWords } from "../../base/text/format.ts";
import type { Rig } from "../../host/judge/calibrate.ts";
import { judgeCommand } from "../../host/judge/measure.ts";
import { isFenced } from "../../host/judge/protect.ts";
import { globCovers } from "../../pack/globs.ts";
import { entryAt, isWithin } from "../../host/workspace/files.ts";
import { expandInjects } from "../../host/workspace/mod.ts";
import { isForbiddenByConvention } from "../../pack/scaffold/conventions.ts";
import type { Findings } from "./report.ts";

export function checkBoundary({ manifest, workspace: { dir }, fence }: Rig, found: Findings): void {
  const { bench_cmd, holdout_cmd, protect = [] } = manifest.judge!;
  const { cwd = "" } = manifest.workspace;
  const frozen = new Set(expandInjects(manifest).flatMap(({ to, frozen }) => frozen ? to : []));
  const judgeFiles = filesNamed(judgeCommand(manifest.judge!), join(dir, cwd)).map((path) =>
    join(cwd, path)
  );
  for (const path of judgeFiles) {
    if (frozen.has(path) || isFenced(fence, path)) continue;
    found.add(
      "warning",
      `${
        bench_cmd ? "bench_cmd" : "measure_cmd"
      } uses ${path}, which the agent can change; if it is part of the ` +
        "judge, make it a frozen inject ([workspace].inject) or list it in [judge].protect",
    );
  }
  if (fence.protect.length > 0) found.add("ok", `protected: ${fence.protect.join(", ")}`);
  const isMistaken = (glob: string) => !anyMatch(dir, glob) && !isForbiddenByConvention(glob);
  for (const glob of protect.filter(isMistaken)) {
    found.add(
      "warning",
      `[judge].protect has ${JSON.stringify(glob)}, which matches nothing yet; ` +
        'globs start at the workspace\'s root, and "**/" matches any folder',
    );
  }
  for (const path of filesNamed(holdout_cmd ?? "", manifest.packDir)) {
    if (!isFile(join(dir, path)) || judgeFiles.includes(path)) continue;
    found.add("warning", `holdout_cmd uses ${path}, which the agent can read in its workspace`);
  }
}

/** `agent_cmd` starts in the workspace, and is often written as if it started in the pack. */
export function checkAgentCommand(
  { agent, packDir, workspace: { cwd = "" } }: Manifest,
  dir: string,
  found: Findings,
): void {
  if (agent.backend !== "command" && agent.backend !== "sandbox") return;
  for (const path of filesNamed(agent.agent_cmd ?? "", packDir)) {
    if (isFile(join(dir, path)) || isFile(join(dir, cwd, path))) continue;
    found.add(
      "warning",
      `agent_cmd uses ${path}, which is in the pack but not in the workspace, where it runs; ` +
        "add it to [workspace].inject",
    );
  }
}

/** Only a warning, since a task or a setup command may make the path before the first turn. */
export function checkSandboxPaths(
  { agent, confine, packDir }: Manifest,
  { HOME = "/" }: Record<string, string>,
  found: Findings,
): void {
  if (agent.backend !== "sandbox") return;
  const listings = Object.entries({ confine, "agent.bubblewrap": agent.bubblewrap });
  for (const [table, listing] of listings) {
    for (const key of ["read_only", "read_write"] as const) {
      for (const path of listing[key]) {
        if (existsSync(listedPath(path, packDir, HOME))) continue;
        found.add(
          "warning",
          `[${table}].${key} has ${path}, which does not exist; no sandbox starts until it does`,
        );
      }
    }
  }
}

/** The files under `dir` that a shell command names. */
function filesNamed(command: string, dir: string): string[] {
  return pathWords(command).filter((path) =>
    isWithin(dir, resolve(dir, path)) && isFile(join(dir, path))
  );
}

/** The words of a shell command that could be relative paths. */
function pathWords(command: string): string[] {
  return shellWords(command).filter((word) => !isAbsolute(word)).map((word) => normalize(word));
}

/** Not a link: those are mostly interpreters, as in a virtualenv. */
function isFile(path: string): boolean {
  return entryAt(path)?.isFile ?? false;
}

function anyMatch(root: string, glob: string, folder = ""): boolean {
  return Deno.readDirSync(join(root, folder)).some(({ name, isDirectory }) => {
    const path = join(folder, name);
    return name !== ".git" &&
      (globCovers(glob, path) || (isDirectory && anyMatch(root, glob, path)));
  });
}

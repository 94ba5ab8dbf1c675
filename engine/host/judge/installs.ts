// What the user installed can lead a judge out of the tree that it is given: an editable Python
// package is imported from their checkout, and a shared Cargo folder holds another tree's build.

import { existsSync, readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { tryParseJson } from "../../../dsl/json.ts";
import { lastLine, type Processes } from "../../base/process/mod.ts";
import { entryAt, isWithin, realLocation } from "../workspace/files.ts";
import { Repository } from "../workspace/git/repository.ts";
import { sideDir, workspaceBeside } from "../workspace/tree/side.ts";
import { type JudgeHost, startFolder } from "./measure.ts";

/** Setuptools maps some layouts through a finder module in place of `sys.path`. */
const LIST_IMPORT_ROOTS = `python3 -c 'import json, os, site, sys
finders = [m for n, m in sys.modules.items() if n.startswith("__editable__")]
mapped = [os.path.dirname(p) for m in finders for p in getattr(m, "MAPPING", {}).values()]
user = [site.getusersitepackages()]
print(json.dumps([os.path.realpath(p) for p in sys.path[1:] + mapped + user]))'`;

const listedFor = new WeakMap<Processes, { paths: string[]; stamp: string }>();

/** The variables that make commands in the tree at `dir` use that tree's own code. */
export async function redirectInstalls(
  host: JudgeHost,
  dir: string,
): Promise<Record<string, string>> {
  const { CARGO_TARGET_DIR, PYTHONPATH } = host.processes.env;
  const cwd = startFolder(host.manifest, dir);
  const roots = hasPython(cwd, 3) ? await importRootsIn(host, dir) : [];
  return {
    ...roots.length > 0 && { PYTHONPATH: roots.concat(PYTHONPATH || []).join(":") },
    ...CARGO_TARGET_DIR && { CARGO_TARGET_DIR: join(cwd, "target") },
  };
}

/** The tree's own counterparts of the folders that Python imports from any copy of it. */
async function importRootsIn({ manifest, processes }: JudgeHost, dir: string): Promise<string[]> {
  const paths = await importRoots(processes);
  const workspace = workspaceBeside(dir);
  const source = Repository.around(
    realLocation(resolve(manifest.packDir, manifest.repo?.path ?? ".")),
  );
  // The user's checkout comes last, since it may hold the others.
  const copies = [
    dir,
    workspace,
    sideDir(workspace, 1),
    sideDir(workspace, 2),
    realLocation(manifest.workspaceDir),
    source?.top ?? dir,
  ];
  return paths.filter((path) => !path.endsWith("-packages")).flatMap((path) => {
    const copy = copies.find((copy) => isWithin(copy, path));
    const own = copy && join(dir, relative(copy, path));
    return own && existsSync(own) ? own : [];
  });
}

/** Python is asked again only after an install, which changes one of the folders that it named. */
async function importRoots(processes: Processes): Promise<string[]> {
  const stampOf = (paths: string[]) => paths.map((path) => entryAt(path)?.mtime.getTime()).join();
  const listed = listedFor.get(processes);
  if (listed && listed.stamp === stampOf(listed.paths)) return listed.paths;
  const { stdout } = await processes.shell(LIST_IMPORT_ROOTS, { cwd: "/", timeoutMs: 60_000 });
  const paths = (tryParseJson(lastLine(stdout) ?? "") ?? []) as string[];
  if (paths.length > 0) listedFor.set(processes, { paths, stamp: stampOf(paths) });
  return paths;
}

function hasPython(dir: string, depth: number): boolean {
  if (depth === 0 || !existsSync(dir)) return false;
  return readdirSync(dir, { withFileTypes: true }).some((entry) =>
    entry.isDirectory()
      ? !/^(\.|node_modules$)/.test(entry.name) && hasPython(join(dir, entry.name), depth - 1)
      : entry.name.endsWith(".py")
  );
}

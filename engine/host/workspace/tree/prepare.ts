import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { describeExit, type Processes } from "../../../base/process/mod.ts";

/** A `prepare_cmd`, with the folder of a tree that it runs in. */
export interface Preparation {
  command: string;
  /** The component's folder, and `[workspace].cwd` within that. */
  folder: string;
  cwd?: string;
}

const DEPENDENCY_FILE = new RegExp(
  "(^|/)(package(-lock)?\\.json|npm-shrinkwrap\\.json|pnpm-[\\w-]+\\.yaml|deno\\.jsonc?|[\\w.-]+\\.lockb?|" +
    "(requirements|constraints)([\\w.-]*|/[^/]+)\\.(txt|in)|pyproject\\.toml|setup\\.(py|cfg)|Pipfile|" +
    "environment\\.ya?ml|go\\.(mod|sum|work)|Cargo\\.toml|Gemfile|pom\\.xml|[\\w.-]+\\.gradle(\\.kts)?|" +
    "composer\\.json|mix\\.exs|vcpkg\\.json|conanfile\\.(py|txt))$",
);

/** Whether a package manager reads this path to learn what to install. */
export function isDependencyFile(path: string): boolean {
  return DEPENDENCY_FILE.test(path);
}

export function listPreparations(manifest: Manifest): Preparation[] {
  return [...manifest.components, { manifest, dir: "" }].flatMap(({ manifest, dir }) => {
    const { prepare_cmd: command, cwd } = manifest.workspace;
    return command ? [{ command, folder: dir, cwd }] : [];
  });
}

export async function prepare(
  dir: string,
  preparations: Preparation[],
  { processes, ...options }: {
    processes: Processes;
    keepBackground?: boolean;
    signal?: AbortSignal;
  },
): Promise<void> {
  for (const { command, folder, cwd = "" } of preparations) {
    const exit = await processes.shell(command, {
      cwd: join(dir, folder, cwd),
      subject: { step: "prepare_cmd", tree: dir },
      signal: options.signal,
      keepBackground: options.keepBackground,
    });
    options.signal?.throwIfAborted();
    if (exit.code !== 0) {
      throw new UserError(`[workspace].prepare_cmd failed: ${describeExit(exit)}`);
    }
  }
}

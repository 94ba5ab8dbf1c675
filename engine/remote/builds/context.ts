// Where a build's sources are, and a hash of the ones that it watches.

import { createHash } from "node:crypto";
import { UserError } from "../../../dsl/errors.ts";
import type { Remote } from "../cluster/clone.ts";
import type { BuildSettings, Manifest } from "../../pack/manifest/mod.ts";
import { Processes } from "../../base/process/mod.ts";

/** `URL[@REF]`. A suffix with `/` or `:` belongs to the URL, as in `git@host:team/repo`. */
export function parseContextRef(text: string): Remote {
  const [, url = text, ref = "main"] = text.match(/^(.+)@([^@/:]+)$/) ?? [];
  return { url, ref };
}

export function remoteContext({ repo }: Manifest, contextRef?: string): Remote | undefined {
  if (contextRef) return parseContextRef(contextRef);
  return repo?.url ? { url: repo.url, ref: repo.ref ?? "main" } : undefined;
}

/** Changes with a watched file of the clone in `dir`, the build's settings, or its dependencies. */
export async function hashInputs(
  dir: string,
  settings: BuildSettings,
  { env, deps }: { env: Record<string, string>; deps?: Record<string, string> },
): Promise<string> {
  const { paths } = settings.watch;
  const { stdout } = await new Processes({ env: { PATH: env.PATH } })
    .capture(["git", "ls-files", "--stage", "-z", "--", ...paths.map((glob) => `:(glob)${glob}`)], {
      cwd: dir,
    });
  if (stdout.length === 0) {
    throw new UserError(`watch.paths matches no file in the repository: ${paths.join(", ")}`);
  }
  const recipe = JSON.stringify([{ ...settings, timeout: 0 }, Object.entries(deps ?? {}).sort()]);
  return createHash("sha256").update(stdout).update(recipe).digest("hex").slice(0, 24);
}

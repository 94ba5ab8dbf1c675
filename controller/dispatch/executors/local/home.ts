// Local runs share the controller's account. One with a file secret under `~` gets a home of its
// own: links to all that the real one holds, except on the way to its secrets.

import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { resolveSecrets } from "../../../../engine/host/agents/secrets.ts";
import type { Env } from "../../../../engine/base/env.ts";
import type { Manifest } from "../../../../engine/pack/manifest/mod.ts";
import { isWithin } from "../../../../engine/host/workspace/files.ts";

/** A resumed run finds what it wrote there before, and its secrets' present values. */
export function withOwnHome(env: Env, manifest: Manifest, home: string): Env {
  const paths = resolveSecrets(manifest, { ...env, HOME: home }).all
    .flatMap(({ hostPath, bound }) =>
      bound && hostPath && isWithin(home, hostPath) ? hostPath : []
    );
  if (paths.length === 0) return env;
  mirror(env.HOME ?? "", home, paths);
  for (const path of paths) rmSync(path, { force: true });
  return { ...env, HOME: home };
}

function mirror(real: string, own: string, secrets: string[]): void {
  mkdirSync(own, { recursive: true, mode: 0o700 });
  const onTheWay = Map.groupBy(secrets, (path) => relative(own, path).split("/")[0]);
  for (const name of existsSync(real) ? readdirSync(real) : []) {
    const [target, link] = [join(real, name), join(own, name)];
    const below = onTheWay.get(name);
    if (below?.includes(link)) continue;
    if (below) mirror(target, link, below);
    else if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync(target, link);
  }
}

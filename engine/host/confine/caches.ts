// The languages' caches. A pack has its own, in its state folder, so nothing that the agent's code
// writes there reaches the user's builds. A turn cannot write those that the judge reads.

import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../base/env.ts";
import { shortDigest } from "../../base/text/digest.ts";
import { madeDir, type Mount, mount } from "./mount.ts";

export const CACHES_DIR = "caches";

/** Who is in the sandbox. The holdout's builds are kept from the others. */
export type Occupant = "command" | "turn" | "holdout";

/** Under the home folder. Commands write these, and the others read what set-up downloaded. */
const PACKAGES = {
  "cargo-registry": ".cargo/registry",
  "cargo-git": ".cargo/git",
  "go-modules": ".go-modules",
  "maven": ".m2/repository",
  "deno": ".deno-cache",
  "gems": ".gem",
  "nuget": ".nuget",
  "pnpm": ".local/share/pnpm/store",
};
/** Their tools need to write them even to read, so each occupant has its own. */
export const OWN = { cache: ".cache", npm: ".npm", gradle: ".gradle" };
/** What `pip install` falls back to. It holds one tree's code, so each tree has its own. */
const PYTHON_BASE = ".python-user";
const USER_SITES = "lib/python*/site-packages";
const GO_PROXY = "https://proxy.golang.org,direct";

export interface Caches {
  mounts: Mount[];
  env: Env;
}

/**
 * Each source is a folder of its own, never one inside another that a sandbox could swap for a
 * link. `users` is the user's environment, with Go's settings.
 */
export function cachesFor(
  occupant: Occupant,
  { stateDir, home, tree, users }: { stateDir: string; home: string; tree: string; users: Env },
): Caches {
  const folders = (table: Record<string, string>, group: string, access: "read" | "write") =>
    Object.entries(table).map(([name, path]) =>
      mount(access, join(home, path), madeDir(stateDir, CACHES_DIR, group, name))
    );
  const shared = occupant === "command" ? "write" : "read";
  const packages = folders(PACKAGES, "packages", shared);
  const own = folders(OWN, occupant, "write");
  // Go checks each module against go.sum, so the user's own downloads can serve as a proxy.
  const modules = users.GOMODCACHE ||
    join((users.GOPATH || join(home, "go")).split(":")[0], "pkg/mod");
  const downloads = [join(modules, "cache/download")].filter(existsSync);
  const sites = globSync(USER_SITES, { cwd: join(home, ".local") });
  const base = join(stateDir, CACHES_DIR, `python-${shortDigest(tree).slice(0, 12)}`);
  if (!existsSync(base)) makePythonBase(base, home, sites);
  const python = mount(shared, join(home, PYTHON_BASE), base);
  // Seatbelt moves nothing, and these tools rebuild when their folder's path changes.
  const at = (path: string) =>
    Deno.build.os === "linux"
      ? join(home, path)
      : [...packages, ...own, python].find((one) => one.path === join(home, path))!.source;
  return {
    mounts: [
      ...packages,
      ...own,
      python,
      ...[...downloads, ...sites.map((site) => join(home, ".local", site))]
        .map((path) => mount("read", path)),
    ],
    env: {
      XDG_CACHE_HOME: at(OWN.cache),
      PYTHONUSERBASE: at(PYTHON_BASE),
      PATH: [...users.PATH ? [users.PATH] : [], join(at(PYTHON_BASE), "bin")].join(":"),
      DENO_DIR: at(PACKAGES.deno),
      GOMODCACHE: at(PACKAGES["go-modules"]),
      GOCACHE: join(at(OWN.cache), "go-build"),
      GOPROXY: [...downloads.map((path) => `file://${encodeURI(path)}`), users.GOPROXY || GO_PROXY]
        .join(","),
      // Otherwise not even its owner can delete the state folder.
      GOFLAGS: `${users.GOFLAGS ?? ""} -modcacherw`.trim(),
      // A hard link cannot cross from a cache's mount to the tree's.
      UV_LINK_MODE: "copy",
    },
  };
}

/** For a tree that is swept before each turn, so that Cargo's work outlasts the sweep. */
export function buildsOutside({ env }: Caches): Env {
  return { CARGO_BUILD_BUILD_DIR: join(env.XDG_CACHE_HOME, "cargo-build/{workspace-path-hash}") };
}

/** The user's own `pip install --user` packages stay importable, behind those of the tree. */
function makePythonBase(base: string, home: string, sites: string[]): void {
  madeDir(base);
  for (const site of sites) {
    const line = `import site; site.addsitedir(${JSON.stringify(join(home, ".local", site))})\n`;
    Deno.writeTextFileSync(join(madeDir(base, site), "users-own.pth"), line);
  }
}

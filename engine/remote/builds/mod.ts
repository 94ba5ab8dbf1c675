// `crucible build`: has a backend push an image, then asks the registry for its digest.

import { createHash, randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { formatDuration } from "../../../dsl/duration.ts";
import { UserError } from "../../../dsl/errors.ts";
import { own } from "../../../dsl/json.ts";
import { didYouMean } from "../../../dsl/suggest.ts";
import { Processes } from "../../base/process/mod.ts";
import { type Remote, shallowClone } from "../cluster/clone.ts";
import { findAuthFile, parseImage, pinImage } from "../cluster/registry/mod.ts";
import type { BuildSettings, Manifest } from "../../pack/manifest/mod.ts";
import { anySignal } from "../../base/signals.ts";
import { temporaryDir } from "../../host/workspace/files.ts";
import { dependencyValues, expandSettings } from "./templates.ts";
import type { Build, BuildOptions } from "./types.ts";

const BACKENDS: Record<BuildSettings["backend"], (build: Build) => Promise<void>> = {
  local: async (build) => (await import("./local.ts")).buildLocally(build),
  cluster: async (build) => (await import("./cluster.ts")).buildInCluster(build),
  "github-actions": async (build) => (await import("./github.ts")).buildOnGitHub(build),
};

/** Runs `[build.<name>]` and returns `<image>@sha256:<hex>`. */
export async function runBuild(
  manifest: Manifest,
  name: string,
  options: BuildOptions,
): Promise<string> {
  const settings = declared(manifest, name);
  const timeout = AbortSignal.timeout(settings.timeout * 1000);
  const signal = anySignal(timeout, options.signal);
  const authFile = findAuthFile(options.env, options.authFile);
  using scratch = temporaryDir("build");
  try {
    const build = await prepare(manifest, name, scratch.path, { ...options, authFile, signal });
    const existing = build.reusable && await pinImage(build.target, build).catch(() => undefined);
    if (existing) {
      options.note(`nothing that "${name}" watches has changed since ${build.target} was built`);
      return existing;
    }
    await BACKENDS[settings.backend](build);
    return await pinImage(build.target, build);
  } catch (error) {
    if (!timeout.aborted) throw error;
    throw new UserError(
      `the build "${name}" passed its timeout of ${formatDuration(settings.timeout)}`,
    );
  }
}

/** Compares a `github-actions` build's inputs with its workflow, and starts nothing. */
export async function checkBuild(
  manifest: Manifest,
  name: string,
  options: BuildOptions,
): Promise<void> {
  const { backend, github } = declared(manifest, name);
  if (backend !== "github-actions") {
    throw new UserError(`--check is for github-actions builds, and "${name}" uses ${backend}`);
  }
  await (await import("./github.ts")).checkWorkflow(github!, options);
}

function declared({ build }: Manifest, name: string): BuildSettings {
  const settings = own(build, name);
  if (settings) return settings;
  const names = Object.keys(build);
  throw new UserError(
    `the manifest has no [build.${name}]; it declares ${names.join(", ") || "none"}` +
      didYouMean(name, names),
  );
}

async function prepare(
  manifest: Manifest,
  name: string,
  scratch: string,
  options: BuildOptions & { signal: AbortSignal },
): Promise<Build & { reusable: boolean }> {
  const written = declared(manifest, name);
  const deps = dependencyValues(name, written.needs, options.deps ?? {});
  const local = written.backend === "local";
  const remote = remoteContext(manifest, options.contextRef);
  if (!remote && !local) {
    throw new UserError(
      `the build "${name}" has no [repo].url to clone; give --context-ref URL@REF`,
    );
  }
  const reusable = Boolean(remote && !options.tag && written.watch.paths.length > 0);
  const commit = remote && (local || reusable)
    ? await shallowClone(remote, scratch, options)
    : undefined;
  const id = randomBytes(5).toString("hex");
  const tag = options.tag ??
    `crucible-build-${reusable ? await hashInputs(scratch, written, options) : id}`;
  const settings = expandSettings(written, {
    ...deps,
    sha: remote?.ref ?? "HEAD",
    tag,
    correlation_id: id,
  });
  const target = `${settings.image}:${tag}`;
  parseImage(target);
  return {
    ...options,
    name,
    id,
    settings,
    target,
    reusable,
    // The commit that was hashed is the one to build, even if its branch moves meanwhile.
    remote: remote && { ...remote, ref: commit ?? remote.ref },
    dir: commit ? scratch : resolve(manifest.packDir, manifest.repo?.path ?? "."),
  };
}

/** `URL[@REF]`. A suffix with `/` or `:` belongs to the URL, as in `git@host:team/repo`. */
export function parseContextRef(text: string): Remote {
  const [, url = text, ref = "main"] = text.match(/^(.+)@([^@/:]+)$/) ?? [];
  return { url, ref };
}

function remoteContext({ repo }: Manifest, contextRef?: string): Remote | undefined {
  if (contextRef) return parseContextRef(contextRef);
  return repo?.url ? { url: repo.url, ref: repo.ref ?? "main" } : undefined;
}

/** Changes with a watched file of the clone in `dir`, the build's settings, or its dependencies. */
async function hashInputs(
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

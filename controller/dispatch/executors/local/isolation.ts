// The sandbox around a whole local run. A member writes all of a pack, its unconfined commands
// included, so a run sees the system, the toolchains and its own folder, and nothing else.

import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { HARNESS_PROGRAMS } from "../../../../dsl/plan/harnesses.ts";
import { BUNDLED, selfCommand } from "../../../../engine/base/assets.ts";
import type { Env } from "../../../../engine/base/env.ts";
import { loginFolder } from "../../../../engine/host/agents/backends/harness_mounts.ts";
import { writeLaunchFiles } from "../../../../engine/host/agents/backends/local.ts";
import { loadHarness } from "../../../../engine/host/agents/settings.ts";
import {
  mountArguments,
  probe,
  requireProgram,
  Unavailable,
} from "../../../../engine/host/confine/bubblewrap.ts";
import {
  clearMountPoints,
  madeDir,
  type Mount,
  mount,
} from "../../../../engine/host/confine/mount.ts";
import { usersSettings } from "../../../../engine/host/confine/package_managers.ts";
import { gpuMounts, inSystem, systemMounts } from "../../../../engine/host/confine/system.ts";
import { toolchainMounts } from "../../../../engine/host/confine/toolchains.ts";
import { isWithin, remove, temporaryDir } from "../../../../engine/host/workspace/files.ts";
import type { Config } from "../../../base/config.ts";
import type { Log } from "../../../base/context.ts";

/**
 * The words to put before a run's command, given its folder and one for its home and its temporary
 * files. The run must not be able to write the second itself. Throws a UserError if there is no sandbox.
 */
export type Isolation = (runDir: string, ownDir: string) => string[];

interface Lent {
  mounts: Mount[];
  /** Files of the home folder, which a run gets copies of. */
  settings: string[];
}

const NOBODY = 65534;
/** The controller's entry in /proc would lead back to its files and environment. */
const APART = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--proc", "/proc"];
const HAND_OVER = [
  "/bin/sh",
  "-c",
  `chown -hR ${NOBODY}:${NOBODY} "$0" "$1"/* && shift && exec "$@"`,
];

export async function chooseIsolation(config: Config, log: Log): Promise<Isolation> {
  if (config.localIsolation === "off") {
    log(
      "warn",
      "local runs are not confined: any member can read the data folder, and so become an administrator",
    );
    return () => [];
  }
  try {
    const isolation = await bubblewrapIsolation(config);
    using trial = temporaryDir("probe");
    await probe(isolation(madeDir(trial.path, "run"), join(trial.path, "own")));
    return isolation;
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    const refusal = new UserError(
      `the controller cannot confine a local run, so it starts none: ${error.cause}. ${error.fix}\n` +
        "Where every member may be an administrator, set CONTROLLER_LOCAL_ISOLATION=off instead.",
    );
    if (config.localIsolation === "required") throw refusal;
    log("warn", refusal.message);
    return () => {
      throw refusal;
    };
  }
}

async function bubblewrapIsolation(config: Config): Promise<Isolation> {
  const { env } = config;
  if (Deno.build.os !== "linux") throw new Unavailable("that takes Linux", "Use a cluster.");
  const bwrap = requireProgram("bwrap", env);
  // Without any capability root still owns the system, and cannot start a sandbox inside this one.
  const setpriv = Deno.uid() === 0 ? requireProgram("setpriv", env) : undefined;
  const home = env.HOME && env.HOME !== "/" ? env.HOME : "/home/crucible";
  const dataDir = Deno.realPathSync(config.dataDir);
  const lent = setpriv ? { mounts: [], settings: [] } : await harnessFiles({ ...env, HOME: home });
  const shared = [
    ...systemMounts(),
    ...toolchainMounts(env, { untrusted: (path) => isWithin(dataDir, path), closed: [dataDir] }),
    ...[...ownFiles(env, home), ...listedPaths(config)].map((path) => mount("read", path)),
    mount("blank", dataDir),
  ];
  return (runDir, ownDir) => {
    if (!existsSync(ownDir)) furnish(ownDir, { ...env, HOME: home }, { ...lent, mounts: shared });
    const mounts = [
      mount("write", "/tmp", join(ownDir, "tmp")),
      mount("write", home, join(ownDir, "home")),
      ...shared,
      ...lent.mounts.filter(({ source }) => existsSync(source)),
      ...gpuMounts(),
      mount("write", runDir),
    ];
    clearMountPoints(mounts, ownDir);
    const settings = ["--setenv", "HOME", home, "--setenv", "TMPDIR", "/tmp"];
    const view = [
      ...settings,
      "--dev",
      "/dev",
      ...mountArguments(mounts, { forOthers: Boolean(setpriv) }),
    ];
    if (!setpriv) return [bwrap, ...APART, ...view, "--"];
    return [
      ...lstatSync(runDir).uid === NOBODY ? [] : [...HAND_OVER, runDir, ownDir],
      ...[bwrap, "--bind", "/proc", "/proc", ...view, "--chmod", "1777", "/dev/shm", "--"],
      ...[setpriv, `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups", "--inh-caps=-all"],
      ...[bwrap, "--dev-bind", "/", "/", ...APART, "--"],
    ];
  };
}

/** Crucible itself, and the resolver's settings, which may lie under /run. */
function ownFiles(env: Env, home: string): string[] {
  const [program, ...entries] = selfCommand().filter((word) => isAbsolute(word));
  const modules = BUNDLED ? [] : [env.DENO_DIR ?? join(home, ".cache/deno")];
  const resolver = ["/etc/resolv.conf"].filter(existsSync).map((path) => Deno.realPathSync(path));
  return [program, ...entries.map((entry) => dirname(entry)), ...modules, ...resolver]
    .filter((path) => existsSync(path) && !inSystem(path));
}

function listedPaths({ localPaths }: Config): string[] {
  const bad = localPaths.find((path) => !isAbsolute(path) || !existsSync(path));
  if (bad) {
    throw new UserError(`CONTROLLER_LOCAL_PATHS: ${bad} is not an absolute path that exists`);
  }
  return localPaths;
}

/** The logins of the controller's user, which runs use when no provider serves them. */
async function harnessFiles(env: Env): Promise<Lent> {
  const profiles = (await Promise.all(HARNESS_PROGRAMS.map(loadHarness))).map(({ profile }) =>
    profile!
  );
  const all = profiles.map((profile) => ({ ...profile, ...profile.files({ HOME: env.HOME }) }));
  return {
    mounts: all.flatMap(({ logins, programs = [], loginFolderVariable }) => [
      ...programs.map((path) => mount("read", path)),
      ...logins.map((path) => mount(path.endsWith(".json") ? "write" : "read", path)),
      ...loginFolderVariable && existsSync(logins[0])
        ? [mount("write", loginFolder(logins[0]))]
        : [],
    ]),
    settings: all.flatMap(({ settings }) => settings),
  };
}

/** Only once, before the run can have left a link there. */
function furnish(ownDir: string, env: Env, { settings, mounts }: Lent): void {
  const draft = join(dirname(ownDir), `.${basename(ownDir)}`);
  remove(draft);
  madeDir(draft, "tmp");
  const copies = settings.filter(existsSync)
    .map((path) => [path.slice(env.HOME.length), Deno.readTextFileSync(path)]);
  const files = { ...usersSettings(env).files, ...Object.fromEntries(copies) };
  writeLaunchFiles(madeDir(draft, "home"), { files });
  // Made by bubblewrap, these could be root's.
  for (const { path } of mounts.filter(({ path }) => isWithin(env.HOME, dirname(path)))) {
    madeDir(draft, "home", relative(env.HOME, dirname(path)));
  }
  Deno.renameSync(draft, ownDir);
}

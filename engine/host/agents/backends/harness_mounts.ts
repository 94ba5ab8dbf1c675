// What a harness needs of this machine in a sandbox: its program, its login and its settings.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Env, filterEnv } from "../../../base/env.ts";
import { findProgram } from "../../../base/process/find_program.ts";
import { madeDir, type Mount, mount } from "../../confine/mount.ts";
import { inSystem } from "../../confine/system.ts";
import { programFiles } from "../../confine/toolchains.ts";
import type { Harness } from "../harnesses/types.ts";
import type { AgentContext } from "../types.ts";

const BASE_URL = /base_?url["']?\s*[:=]\s*["']?(https?:\/\/[^\s"',]+)/gi;

export interface Homes {
  /** The environments on this machine and in the sandbox. */
  host: Env;
  inside: Env;
  /** A folder that lasts for the run, and one that lasts for the turn. */
  state: string;
  scratch: string;
  /** False when the turn has a key of its own, so that it gets no login. */
  logsIn: boolean;
}

/**
 * The harness gets the run's own conversations, the user's login, and copies of the user's settings:
 * those can name programs, which would run outside the sandbox the next time the user started it.
 */
export function harnessMounts(
  { name, program: command = name, profile }: Harness,
  { host, inside: env, state, scratch, logsIn }: Homes,
): { mounts: Mount[]; env: Env } {
  if (!profile) return { mounts: [], env: {} };
  const [outside, inside] = [profile.files(host), profile.files(env)];
  const copied = (source: string) => {
    const copy = Deno.makeTempFileSync({ dir: scratch });
    Deno.copyFileSync(source, copy);
    return copy;
  };
  const pairs = (key: "logins" | "settings") =>
    outside[key].map((source, index) => [source, inside[key][index]])
      .filter(([source]) => existsSync(source));
  const logins = logsIn ? pairs("logins") : [];
  const program = findProgram(command, host.PATH);
  const installed = [
    ...program ? programFiles(Deno.realPathSync(program)) : [],
    ...outside.programs ?? [],
  ]
    .filter((path) => existsSync(path) && !inSystem(path));
  const mounts = [
    mount("write", inside.conversations, madeDir(state, "conversations")),
    ...installed.map((path) => mount("read", path)),
    // A link in a folder that is no toolchain, such as the home folder itself.
    ...program && dirname(program) === host.HOME
      ? [mount("link", program, Deno.realPathSync(program))]
      : [],
    // A file of variables is never refreshed, and could name a program.
    ...logins.map(([source, path]) =>
      mount(path.endsWith(".json") ? "write" : "read", path, source)
    ),
    ...pairs("settings").map(([source, path]) => mount("write", path, copied(source))),
  ];
  const { loginFolderVariable } = profile;
  if (!loginFolderVariable || logins.length === 0) return { mounts, env: {} };
  // A refresh uses up the old token. The lock that lets one turn refresh at a time lies in the
  // login's folder, so sharing the file alone would not do.
  const [[login]] = logins;
  const folder = loginFolder(login);
  return {
    mounts: [
      ...mounts,
      mount("write", folder),
      mount("write", join(folder, basename(login)), login),
    ],
    env: { [loginFolderVariable]: folder },
  };
}

/** Beside the user's login, so that the turns of all their runs share it. */
export function loginFolder(login: string): string {
  return madeDir(dirname(login), ".crucible-login");
}

/** The model servers that the user's settings for this harness name. */
export function configuredUrls({ profile }: Harness, host: Env): string[] {
  return (profile?.files(host).settings ?? []).filter(existsSync).flatMap((path) =>
    [...Deno.readTextFileSync(path).matchAll(BASE_URL)].map(([, url]) => url)
  ).filter((url) => URL.canParse(url));
}

/** The host's variables that a harness needs in a sandbox: its keys and its own settings. */
export function harnessVariables(
  { manifest, secrets }: AgentContext,
  { name, profile }: Harness,
  host: Record<string, string>,
): Record<string, string> {
  const ownKey = name === "codex" && manifest.agent.codex.api_key_env;
  // A declared secret goes only where its declaration sends it.
  const declared = new Set(secrets.all.map(({ variable }) => variable));
  const isRead = (variable: string) => variable === ownKey || profile?.variables.test(variable);
  return filterEnv(host, (variable) => !declared.has(variable) && Boolean(isRead(variable)));
}

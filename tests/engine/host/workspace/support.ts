import assert from "node:assert/strict";
import { loadManifest } from "../../../../engine/pack/manifest/mod.ts";
import { Processes } from "../../../../engine/base/process/mod.ts";
import { openWorkspace } from "../../../../engine/host/workspace/mod.ts";
import { git, scratch } from "../../../support/mod.ts";

export const AGENT = '[agent]\nbackend = "command"\nagent_cmd = "true"\ngoal = "g"\n';
export const REPO = '[repo]\npath = "../repo"\n';
const IDENTITY = {
  GIT_AUTHOR_NAME: "A",
  GIT_AUTHOR_EMAIL: "a@example.com",
  GIT_COMMITTER_NAME: "A",
  GIT_COMMITTER_EMAIL: "a@example.com",
};

export function commitAll(dir) {
  git(dir, "init", "-q", "-b", "main");
  git(dir, "add", "-A");
  git(dir, "commit", "-q", "--allow-empty", "-m", "start");
}

/** Runs a task's shell script, which must succeed, and returns its output. */
export async function sh({ dir }, script, env = {}) {
  const processes = new Processes({ env: { PATH: Deno.env.get("PATH"), ...IDENTITY, ...env } });
  const exit = await processes.shell(`set -e; ${script}`, { cwd: dir });
  assert.equal(exit.code, 0, exit.stderr);
  return exit.stdout.trim();
}

/** Runs scripts with the Git settings of a project's user, by default in their repository. */
export function asUser(p) {
  Deno.mkdirSync(p.path("home"), { recursive: true });
  return (script, where = { dir: p.path("repo") }) => sh(where, script, p.processes.env);
}

/** Every path outside the top `.git`, as one line. */
export function listing(tree) {
  return sh(
    tree,
    "find . -mindepth 1 -path ./.git -prune -o -print | cut -c3- | LC_ALL=C sort | tr '\\n' ' '",
  );
}

/** A folder with `pack/crucible.toml` and a committed `repo/`. */
export function project(toml = REPO, files = {}) {
  const folder = scratch({
    "pack/crucible.toml": `${toml}\n${AGENT}`,
    "repo/a.txt": "a\n",
    ...files,
  });
  commitAll(folder.path("repo"));
  const notes = [];
  const processes = new Processes({
    env: { PATH: Deno.env.get("PATH"), HOME: folder.path("home"), GIT_CONFIG_NOSYSTEM: "1" },
  });
  const manifest = () => loadManifest(folder.path("pack/crucible.toml"));
  const open = async (options = {}) =>
    openWorkspace(await manifest(), {
      stateDir: folder.path("pack/state"),
      processes,
      note: (note) => notes.push(note),
      ...options,
    });
  return { ...folder, notes, processes, manifest, open };
}

/** A project whose repository has the submodule `lib`. */
export function withSubmodule(files = {}) {
  const made = project(REPO, { "lib/l.txt": "l\n", ...files });
  commitAll(made.path("lib"));
  git(
    made.path("repo"),
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "-q",
    "add",
    "../lib",
    "lib",
  );
  git(made.path("repo"), "commit", "-qm", "add lib");
  return made;
}

/** A composite of the components `one` and `two`. */
export function composite() {
  const toml = '[composite]\nname = "c"\n[[component]]\ndomain = "one"\npr_repo = "o/one"\n' +
    '[[component]]\ndomain = "two"\n[judge]\nmeasure_cmd = "true"\ndirection = "lower"\n';
  const made = project(toml, {
    "one/crucible.toml": `${REPO}[workspace]\ninject = ["check.sh"]\n${AGENT}`,
    "one/check.sh": "check\n",
    "two/crucible.toml": `[repo]\npath = "../other"\n${AGENT}`,
    "other/b.txt": "b\n",
  });
  commitAll(made.path("other"));
  return made;
}

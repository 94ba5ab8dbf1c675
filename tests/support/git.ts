import { scratch } from "./files.ts";

const ENV = {
  PATH: Deno.env.get("PATH"),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

/** Runs Git in `dir` and returns its trimmed output. Throws if it fails. */
export function git(dir, ...args) {
  const { success, stdout, stderr } = new Deno.Command("git", {
    args,
    cwd: dir,
    env: ENV,
    clearEnv: true,
  }).outputSync();
  if (!success) throw new Error(`git ${args.join(" ")}: ${new TextDecoder().decode(stderr)}`);
  return new TextDecoder().decode(stdout).trimEnd();
}

/** A scratch repository with `files` committed on `main`. */
export function gitRepo(files = {}) {
  const repo = scratch(files);
  git(repo.dir, "init", "-q", "-b", "main");
  git(repo.dir, "add", "-A");
  git(repo.dir, "commit", "-q", "--allow-empty", "-m", "start");
  return repo;
}

/** Commit subjects, oldest first. */
export function subjects(dir) {
  return git(dir, "log", "--reverse", "--format=%s").split("\n");
}

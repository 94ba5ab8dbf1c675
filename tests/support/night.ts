// A repository in which `optimize` has run with a scripted agent, ready for `adopt`.

import assert from "node:assert/strict";
import { crucible, git, gitRepo, scratch } from "./mod.ts";

// The time is the sum of the costs in a.cfg and b.cfg.
export const FILES = {
  "a.cfg": "parse 100\nlex 100\n\n# notes\n\nemit 100\n",
  "b.cfg": "load 100\nsize 10\n",
  "bench.sh": `[ -z "$SLOW" ] || { echo >> "$SLOW"; sleep 0.1; }
    awk '$1 == "size" { s = $2; next } { t += $2 } END { print "METRIC time=" t " ms"; print "METRIC size=" s " KB" }' a.cfg b.cfg\n`,
  "test.sh": `grep -q broken *.cfg && { echo it is broken; exit 1; }
    for name in $(sed -n 's/.* uses //p' *.cfg); do test -f $name || exit 1; done\n`,
};
export const set = (name, value, file = "a.cfg") =>
  `sed "s/^${name} .*/${name} ${value}/" ${file} > new && mv new ${file}`;
export const say = (text) => `printf '${text}' > CANDIDATE.md`;

/** A repository after a night in which each of `turns` was kept. */
export async function night(turns, ...flags) {
  const cases = turns.map((turn, index) => `${index + 1}) ${turn} ;;`).join("\n");
  const after = await nightOf(
    `case $CRUCIBLE_ITERATION in\n${cases}\nesac`,
    turns.length,
    ...flags,
  );
  assert.match(after.said, new RegExp(`kept ${turns.length} of`));
  return after;
}

export async function nightOf(agent, iterations, ...flags) {
  const stack = new AsyncDisposableStack();
  const [repo, home] = [stack.use(gitRepo(FILES)), stack.use(scratch())];
  git(repo.dir, "config", "user.name", "Zoë Müller");
  git(repo.dir, "config", "user.email", "zoe@example.com");
  const env = { HOME: home.dir };
  const run = (...args) => crucible(args, { cwd: repo.dir, env });
  const { stdout, stderr } = await run(
    ...["optimize", "--unconfined", "--metric", "time", "--iterations", String(iterations)],
    ...["--agent-cmd", agent, ...flags],
  );
  return {
    ...{ repo, home, env, run, stack },
    said: stdout + stderr,
    git: (...args) => git(repo.dir, ...args),
    async adopt(code, ...args) {
      const done = await run("adopt", ...args);
      assert.equal(done.code, code, done.stdout + done.stderr);
      return done.stdout + done.stderr;
    },
    commit(files) {
      repo.write(files);
      git(repo.dir, "add", "-A");
      git(repo.dir, "commit", "-qm", "meanwhile");
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

// What a private tree costs.

import { gitRepo, scratch } from "../../support/mod.ts";
import { crucible, playbookFiles, race, shell, sourceFiles } from "../measure.ts";

function fanOut(count, command, repo) {
  const items = JSON.stringify({ items: Array.from({ length: count }, (_, n) => n) });
  return scratch(playbookFiles(
    `items = command(name = "items", run = ${JSON.stringify(`echo '${items}'`)}, emits = ["items"])
tasks = [items, command(name = "each", run = "${command}", depends_on = [items], over = items.items,
                        max_fanout = ${count}, isolated = True)]`,
    repo.dir,
  ));
}

export async function manyInstances() {
  await using repo = gitRepo(sourceFiles(20));
  const { ours } = await race(3, {
    async ours() {
      await using pack = fanOut(256, "sleep 0.2", repo);
      return await crucible(["plan", "run"], pack.dir);
    },
  });
  const baseline = { secs: 256 * 0.2 / 8 };
  return [{ title: "256 isolated instances that sleep 0.2 s", ours, baseline, target: 1.2 }];
}

/** Both sides start from a checkout that exists: the warm-up round sets the workspace up. */
export async function largeRepository() {
  await using repo = gitRepo(sourceFiles(20_000));
  await using elsewhere = scratch();
  const work = "test ! -e mine && touch mine && echo x >>src/0/file0.txt";
  await using pack = fanOut(32, work, repo);
  const tree = elsewhere.path("tree");
  const { ours, baseline } = await race(3, {
    ours: () => crucible(["plan", "run"], pack.dir),
    baseline: () =>
      shell(
        `for n in $(seq 32); do git worktree add -q --detach ${tree}; (cd ${tree}; ${work}); git worktree remove --force ${tree}; done`,
        repo.dir,
      ),
  });
  return [{ title: "32 isolated instances, 20,000 files", ours, baseline, target: 0.5 }];
}

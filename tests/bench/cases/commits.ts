// What a step costs beyond its own work, against a shell script that does the same.

import assert from "node:assert/strict";
import { conda } from "../../services/support/install.ts";
import { gitRepo, scratch, subjects } from "../../support/mod.ts";
import { crucible, playbookFiles, race, shell, sourceFiles, timed } from "../measure.ts";

const STEPS = 200;
const ROUNDS = 7;

/** Times `run` in a new repository or pack, and checks that it made `commits` commits. */
async function counted(folder, history, commits, run) {
  await using place = folder;
  const result = await run(place.dir);
  assert.equal(subjects(place.path(history)).length - 1, commits);
  return result;
}

export async function chain() {
  await using repo = gitRepo(sourceFiles(20));
  const source = `tasks = []
for n in range(${STEPS}):
    tasks.append(command(name = "t%d" % n, run = "echo %d >value.txt" % n, depends_on = tasks[-1:]))`;
  const steps = Array.from({ length: STEPS }, (_, n) => n);
  const taskfile = `version: "3"\nsilent: true\ntasks:\n` +
    steps.map((n) =>
      `  t${n}:\n    deps: [${n ? `t${n - 1}` : ""}]\n` +
      `    cmds: ["sh -c 'echo ${n} >value.txt'", "git add -A", "git commit -qm t${n}"]\n`
    ).join("");
  const goTask = await conda("go-task").then((bin) => `${bin}/task`, () => undefined);

  const { ours, baseline, peer } = await race(ROUNDS, {
    ours: () =>
      counted(
        scratch(playbookFiles(source, repo.dir)),
        "workspace",
        STEPS,
        (dir) => crucible(["plan", "run"], dir),
      ),
    baseline: () =>
      counted(
        gitRepo(sourceFiles(20)),
        ".",
        STEPS,
        (dir) =>
          shell(
            `for n in ${
              steps.join(" ")
            }; do sh -c "echo $n >value.txt"; git add -A; git commit -qm t$n; done`,
            dir,
          ),
      ),
    ...goTask && {
      peer: () =>
        counted(
          gitRepo({ ...sourceFiles(20), "Taskfile.yml": taskfile }),
          ".",
          STEPS,
          (cwd) => timed([goTask, `t${STEPS - 1}`], { cwd }),
        ),
    },
  });
  return [
    { title: `Playbook: a chain of ${STEPS} commands`, ours, baseline, target: 1 },
    ...peer ? [{ title: "The same chain in go-task", ours: peer, baseline }] : [],
  ];
}

/** Each task is given the files of all before it. */
export async function chainWithFiles() {
  const count = 500;
  await using repo = gitRepo(sourceFiles(20));
  const contender = (declared) => () => {
    const source = `tasks = []
for n in range(${count}):
    tasks.append(command(name = "t%d" % n, run = "echo %d >value.txt" % n, depends_on = tasks[-1:], emits_files = ${declared}))`;
    const pack = scratch(playbookFiles(source, repo.dir));
    return counted(pack, "workspace", count, (dir) => crucible(["plan", "run"], dir));
  };
  const times = await race(3, { ours: contender('["value.txt"]'), baseline: contender("[]") });
  return [{ title: `A chain of ${count} commands, each declaring a file`, ...times, target: 1.5 }];
}

export async function loop() {
  // Odd turns raise the score and even ones lower it. No two are alike, so each is measured.
  const propose = "read n <../turn; n=$((n + 1)); echo $n >../turn; " +
    "echo $((n % 2 ? n : -n)) >value.txt";
  const judge = `read v <value.txt; echo "{\\"valid\\": true, \\"score\\": $v}"`;
  const files = { ...sourceFiles(20), "value.txt": "0\n" };
  await using repo = gitRepo(files);
  const manifest =
    `[repo]\npath = "${repo.dir}"\n[agent]\nbackend = "command"\ngoal = "Raise it."\n` +
    `agent_cmd = '${propose}'\n[judge]\nmeasure_cmd = '${judge}'\ndirection = "higher"\n`;
  const script = `best=0; sh -c '${judge}' >/dev/null
    for n in $(seq ${STEPS}); do
      sh -c '${propose}'; git add -A; git diff --cached --stat -p >../diff
      reading=$(sh -c '${judge}'); score=\${reading##* }; score=\${score%?}
      if [ $score -gt $best ]; then best=$score; git commit -qm "iter $n"
      else git reset -q --hard; git clean -qfd; fi
    done`;

  const { ours, baseline } = await race(ROUNDS, {
    ours: () =>
      counted(
        scratch({ "crucible.toml": manifest, turn: "0\n" }),
        "workspace",
        STEPS / 2,
        (dir) => crucible(["--manifest", "crucible.toml", "--iterations", `${STEPS}`], dir),
      ),
    baseline: () =>
      counted(scratch({ turn: "0\n" }), "work", STEPS / 2, async (dir) => {
        await shell(`git clone -q ${repo.dir} work`, dir);
        return shell(script, `${dir}/work`);
      }),
  });
  return [{ title: `Loop: ${STEPS} iterations, half kept`, ours, baseline, target: 1.4 }];
}

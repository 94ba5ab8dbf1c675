import assert from "node:assert/strict";
import { basename, dirname } from "node:path";
import { sessionFromLog } from "../../../../engine/remote/cluster/mod.ts";
import {
  crucible,
  events,
  git,
  gitRepo,
  scratch,
  startCrucible,
  until,
} from "../../../support/mod.ts";
import { startGitServer } from "../../../support/git_server.ts";
import { counterPack, playbookPack } from "./support.ts";

const LOOP = ["run", "--manifest=crucible.toml", "--ui=stream", "--iterations=2"];
const PLAYBOOK = ["plan", "run", "--manifest=crucible.toml"];

function container(pack, args, uid = "first", more = {}) {
  pack.write({ message: "" });
  const env = { CRUCIBLE_POD_UID: uid, CRUCIBLE_TERMINATION_LOG: pack.path("message") };
  const { done, kill } = startCrucible(["pod", "run", "--", ...args], {
    cwd: pack.path("pack"),
    env: { ...env, ...more },
  });
  return {
    kill,
    done: done.then((result) => ({ ...result, report: JSON.parse(pack.read("message")) })),
  };
}

Deno.test("an invalid playbook is no crash: the pod exits 0 and prints its journal", async () => {
  await using pack = scratch(playbookPack("pack", "exit 1"));
  const { code, stdout, report } = await container(pack, PLAYBOOK).done;
  assert.deepEqual([code, report], [0, { code: 3, outcome: "error" }]);
  assert.match(stdout, /SESSION \(rc=3\)/);
  assert.equal(sessionFromLog(stdout), pack.read("pack/state/session.jsonl"));
});

Deno.test("a loop that finds no gain is no crash either", async () => {
  await using pack = scratch(counterPack("pack", { before: "echo -5 > value" }));
  const { code, report } = await container(pack, LOOP).done;
  assert.deepEqual([code, report], [0, { code: 1, outcome: "finished", iter: 2 }]);
});

Deno.test("a pod that is told to stop fails, and its next start resumes the run", async () => {
  const before = '[ "$(cat value)" = 1 ] && mkdir ../paused && sleep 600';
  await using pack = scratch(counterPack("pack", { before }));
  const first = container(pack, LOOP);
  await until(() => pack.exists("pack/paused") || pack.read("message"));
  assert.equal(pack.read("message"), "");
  first.kill();
  assert.notEqual((await first.done).code, 0);
  const { code, report } = await container(pack, LOOP).done;
  assert.deepEqual([code, report.iter, pack.read("pack/workspace/value")], [0, 2, "2\n"]);
  assert.equal(events(pack.path("pack/state"), "recovery").length, 1);
});

Deno.test("M1: a pod whose run was given up stops spending, and is not started again", async () => {
  await using pack = scratch(counterPack("pack", { before: "mkdir ../working && sleep 600" }));
  await using controller = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => Response.json({}, { status: pack.exists("pack/working") ? 401 : 503 }),
  );
  const env = {
    CRUCIBLE_CONTROLLER_URL: `http://127.0.0.1:${controller.addr.port}`,
    ...{ CRUCIBLE_POD_TOKEN: "crr_made_up", CRUCIBLE_RUN_NAME: "r1" },
  };
  const start = async () => {
    const { code, report } = await container(pack, LOOP, "first", env).done;
    assert.deepEqual([code, report.error], [0, "its controller has ended the run"]);
    return pack.read("pack/state/session.jsonl");
  };
  const journal = await start();
  assert.deepEqual(JSON.parse(pack.read("message")).journal, {
    bytes: new Blob([journal]).size,
    cost_usd: 0,
  });
  assert.equal(await start(), journal);
  assert.ok(pack.exists("pack/working"));
});

Deno.test("a pod gives up at its fifth restart, and a new pod counts from zero", async () => {
  await using pack = scratch({
    "pack/crucible.toml": "broken",
    "pack/state/pod-starts": "first\n".repeat(4),
  });
  const fourth = await container(pack, LOOP).done;
  assert.deepEqual([fourth.code, fourth.report.gave_up], [1, undefined]);
  const fifth = await container(pack, LOOP).done;
  assert.deepEqual([fifth.code, fifth.report.gave_up], [0, true]);
  assert.match(fifth.report.error, /crucible\.toml/);
  assert.equal((await container(pack, LOOP, "second").done).code, 1);
});

Deno.test("a turn clones its ref with the GitHub token, and hands its goal on as a file", async () => {
  await using repo = gitRepo(counterPack("pack"));
  const commit = git(repo.dir, "rev-parse", "HEAD");
  git(repo.dir, "rm", "-rq", "pack");
  git(repo.dir, "commit", "-qm", "remove the pack");
  await using server = startGitServer(dirname(repo.dir), { token: "secret" });
  await using pod = scratch();
  const clone = [
    `--repo-url=${server.url}/${basename(repo.dir)}`,
    `--repo-ref=${commit}`,
    "--dir=repo",
  ];
  const command = ["run", "--manifest=repo/pack/crucible.toml", "--iterations=1"];
  const { code, stdout, stderr } = await crucible([
    "pod",
    "turn",
    ...clone,
    "--goal=Count to $(N).",
    "--",
    ...command,
  ], {
    cwd: pod.dir,
    env: {
      GITHUB_API_URL: server.url,
      GITHUB_TOKEN: "secret",
      CRUCIBLE_TERMINATION_LOG: pod.path("message"),
    },
  });
  assert.equal(code, 0, stdout + stderr);
  assert.ok(pod.read("repo/pack/state/session.jsonl").includes("Count to $(N)."));
  assert.doesNotMatch(pod.read("repo/.git/config"), /secret|Authorization/);
});

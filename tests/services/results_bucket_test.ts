import assert from "node:assert/strict";
import { crucible, example, startCrucible, until } from "../support/mod.ts";
import { startMinio } from "./support/minio.ts";

const GOAL = "runs/count-up";

Deno.test("--results-bucket, against MinIO", async (t) => {
  await using minio = await startMinio();
  const read = async (key) => {
    const response = await minio.request(`${minio.bucket}/team/${key}`);
    const text = await response.text();
    return response.ok ? text : undefined;
  };
  const latest = async () => JSON.parse(await read(`${GOAL}/latest.json`) ?? "{}");
  const args = (iterations, bucket = minio.bucket) => [
    ...["--manifest", "crucible.toml", "--goal", "Count up", "--iterations", String(iterations)],
    ...["--results-bucket", `s3://${bucket}/team`],
  ];
  const earlierOf = (pack) =>
    pack.read("workspace/RESULTS.md").split("## This run")[0].match(/^\| \d \| \w+/gm);

  await t.step("the record follows each decision, and ends whole", async () => {
    await using pack = example("counter");
    const wait = "mkdir -p out; echo hot > out/profile.txt; " +
      "until grep -q 0 value.txt || [ -e ../go ]; do sleep 0.1; done; ";
    const artifact = '[[workspace.artifact]]\npath = "out"\nupload = "profile.txt"\n';
    pack.write({
      "crucible.toml": pack.read("crucible.toml").replace("agent_cmd = '", `$&${wait}`) + artifact,
    });
    await using run = startCrucible(args(2), { cwd: pack.dir, env: minio.env });
    await until(async () => (await latest()).run_id);
    const { run_id, outcome, best_score } = await latest();
    assert.match(run_id, /^\d{8}T\d{6}Z-count-up-[0-9a-f]{8}$/);
    assert.deepEqual([outcome, best_score], ["running", 1]);
    pack.write({ go: "" });
    assert.equal((await run.done).code, 0);

    const stored = (name) => read(`${GOAL}/${run_id}/${name}`);
    assert.equal(await stored("session.jsonl"), pack.read("state/session.jsonl"));
    assert.equal(await stored("RESULTS.md"), pack.read("workspace/RESULTS.md"));
    assert.match(await stored("diffs/iter-2.patch"), /^-1\n\+2$/m);
    assert.equal(await stored("artifacts/out/profile.txt"), "hot\n");
    const summary = JSON.parse(await stored("summary.json"));
    assert.deepEqual([summary.outcome, summary.best_score, summary.rows.length], [
      "finished",
      2,
      3,
    ]);
    assert.deepEqual(JSON.parse(await read(`index/${run_id}.json`)), await latest());
  });

  await t.step(
    "a run elsewhere is shown the earlier rows, each once, and a resume not its own",
    async () => {
      await using pack = example("counter");
      const options = { cwd: pack.dir, env: minio.env };
      const first = ["| 0 | baseline", "| 1 | keep", "| 2 | keep"];
      await crucible(args(1), options);
      assert.deepEqual(earlierOf(pack), first);
      await crucible(["--manifest", "crucible.toml", "--resume", "--iterations", "2"], options);
      assert.deepEqual([earlierOf(pack), (await latest()).iterations], [first, 2]);
      await crucible(args(1), options);
      assert.deepEqual(earlierOf(pack), [...first, ...first]);
    },
  );

  await t.step(
    "a bucket that is not there, or a garbled pointer, changes no exit code",
    async () => {
      await using pack = example("counter");
      const missing = await crucible(args(3, "missing"), { cwd: pack.dir, env: minio.env });
      assert.equal(missing.code, 0);
      assert.equal(missing.stderr.match(/not uploaded.*bucket/gi).length, 2);
      await (await minio.request(`${minio.bucket}/team/${GOAL}/latest.json`, {
        method: "PUT",
        body: "{",
      })).text();
      const garbled = await crucible(args(1), { cwd: pack.dir, env: minio.env });
      assert.match(garbled.stderr, /earlier runs were not read/);
      assert.deepEqual([garbled.code, (await latest()).outcome], [0, "finished"]);
    },
  );
});

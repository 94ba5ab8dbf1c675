// Runs the service tests against dist/, three files at a time: `service_tests.ts [file...]`. Each has a
// process to itself, since some change their environment, and its output is printed when it ends.

import { globSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { TEST_ENV } from "./test_environment.ts";

const ROOT = resolve(import.meta.dirname!, "..");
/** Two Kubernetes control planes at once would starve each other on a small machine. */
const STARTS_CLUSTER = /\b(podsTest|startKubernetes)\(/;
/** These take minutes, so one that started last would leave the other core idle. */
const SLOW = /optimize|harnesses|spend|\/ui_/;
/** A file that hangs must not hold back the report on the others. */
const LIMIT_MS = 30 * 60_000;

const files = Deno.args.length > 0
  ? Deno.args.map((file) => resolve(file))
  : globSync("tests/services/**/*_test.ts", { cwd: ROOT }).map((file) => resolve(ROOT, file));
const weight = (file: string) => SLOW.test(file.slice(ROOT.length)) ? 1e9 : statSync(file).size;
const { clusters = [], others = [] } = Object.groupBy(
  files.toSorted((a, b) => weight(b) - weight(a)),
  (file) => STARTS_CLUSTER.test(Deno.readTextFileSync(file)) ? "clusters" : "others",
);
const results: { file: string; success: boolean; secs: number }[] = [];

async function work(...queues: string[][]): Promise<void> {
  for (const queue of queues) {
    for (let path = queue.shift(); path; path = queue.shift()) {
      const file = path.replace(`${ROOT}/`, "");
      const began = performance.now();
      console.log(`started ${file}`);
      // To a file, since a server that a failed test left behind would hold a pipe open.
      const log = await Deno.makeTempFile({ prefix: "crucible-service-test-" });
      const script = 'exec "$1" test -A --no-check "$2" >"$0" 2>&1';
      const args = ["-c", script, log, Deno.execPath(), path];
      const { success } = await new Deno.Command("sh", {
        args,
        cwd: ROOT,
        env: TEST_ENV,
        stdin: "null",
        signal: AbortSignal.timeout(LIMIT_MS),
      })
        .spawn().status;
      console.log(await Deno.readTextFile(log));
      await Deno.remove(log);
      results.push({ file, success, secs: Math.round((performance.now() - began) / 1000) });
    }
  }
}

await Promise.all([work(clusters, others), work(others), work(others)]);
for (
  const { file, success, secs } of results.sort((a, b) =>
    +b.success - +a.success || a.secs - b.secs
  )
) {
  console.log(`${success ? "ok    " : "FAILED"} ${String(secs).padStart(4)} s  ${file}`);
}
if (results.length === 0 || results.some(({ success }) => !success)) Deno.exitCode = 1;

// `deno run -A tests/bench/compare.ts [runs] [fastest|go-test]`, after a build: how often `crucible
// compare` is right about github.com/google/uuid on this machine, beside a 5% threshold on one
// reading. Needs Go.

import { loadavg } from "node:os";
import { describeMachine } from "../../engine/base/machine.ts";
import { sh } from "../services/support/install.ts";
import { crucible, git, scratch } from "../support/mod.ts";

const RUNS = Number(Deno.args[0] ?? 40);
const DRIVER = {
  // The fastest of many short rounds, as Python's timeit reports.
  fastest: { build: "go build -trimpath -o OUT ./fastest", flags: "" },
  // The library's own benchmark, whose means count every pause.
  "go-test": {
    build: "go test -c -trimpath -vet=off -o OUT",
    flags: "-test.run '^$' -test.bench 'Parse$' -test.benchtime 2000x -test.count 5",
  },
}[Deno.args[1] ?? "fastest"];
const FASTEST = `package main

import (
	"fmt"
	"time"

	"github.com/google/uuid"
)

func main() {
	best := time.Hour
	for round := 0; round < 200; round++ {
		start := time.Now()
		for call := 0; call < 1000; call++ {
			uuid.Parse("f47ac10b-58cc-0372-8567-0e02b2c3d479")
		}
		if took := time.Since(start); took < best {
			best = took
		}
	}
	fmt.Printf("BenchmarkParse 1000 %.3f ns/op\\n", best.Seconds()*1e6)
}
`;
const ANCHOR = "func Parse(s string) (UUID, error) {\n";
/** Does the work of every `period`th call twice. */
const repeating = (period) =>
  `var period, left = ${period}, ${period}\n\n${ANCHOR}` +
  "\tif left--; left == 0 {\n\t\tleft = period + 1\n\t\tParse(s)\n\t}\n";

await using repo = scratch();
await using programs = scratch();
const shell = (command) => sh(["sh", "-c", command], { cwd: repo.dir });
await shell(
  "go mod download github.com/google/uuid@v1.6.0 && " +
    'cp -R --no-preserve=mode "$(go env GOMODCACHE)/github.com/google/uuid@v1.6.0/." .',
);
const source = repo.read("uuid.go");
repo.write({ "fastest/main.go": FASTEST });
git(repo.dir, "init", "-q");
for (const [tag, period] of [["base", "1 << 60"], ["identical", "1 << 60"], ["slower", 10]]) {
  repo.write({ "uuid.go": source.replace(ANCHOR, repeating(period)), tag });
  git(repo.dir, "add", "-A");
  git(repo.dir, "commit", "-q", "-m", tag);
  git(repo.dir, "tag", tag);
  await shell(DRIVER.build.replace("OUT", programs.path(tag)));
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
async function oneReading(tag) {
  const output = await shell(`${programs.path(tag)} ${DRIVER.flags}`);
  return median([...output.matchAll(/([\d.]+) ns\/op/g)].map(([, time]) => Number(time)));
}

// Each commit is built once, above: linking anew would cost more than all of the readings.
const COMMANDS = [
  ...["--setup", "", "--build", `cp ${programs.dir}/$(cat tag) parse`],
  ...["--bench", `./parse ${DRIVER.flags}`],
];
const results = { identical: [], slower: [] };
const loads = [];
for (let run = 0; run < RUNS; run++) {
  for (const [tag, list] of Object.entries(results)) {
    const args = ["compare", "base", tag, ...COMMANDS, "--json"];
    const { code, stdout, stderr } = await crucible(args, { cwd: repo.dir });
    if (code > 1) throw new Error(stderr);
    const { readings, metrics: [{ change, verdict }] } = JSON.parse(stdout);
    const threshold = await oneReading(tag) > 1.05 * await oneReading("base");
    list.push({ flagged: code === 1, threshold, readings, change });
    console.error(run + 1, tag, verdict, change.toFixed(3), readings, threshold);
  }
  loads.push(loadavg()[0]);
}

console.log(`${describeMachine()}; median load ${median(loads).toFixed(1)}\n`);
console.log("| Second commit | `compare` | 5% threshold | Median change | Median readings |");
console.log("|---|---|---|---|---|");
for (const [tag, list] of Object.entries(results)) {
  const count = (key) => `${list.filter((it) => it[key]).length} of ${RUNS}`;
  const middle = (key) => median(list.map((it) => it[key]));
  const change = `${(100 * middle("change")).toFixed(1)}%`;
  console.log(
    `| ${[tag, count("flagged"), count("threshold"), change, middle("readings")].join(" | ")} |`,
  );
}

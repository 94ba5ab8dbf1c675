// `optimize --program --evaluator` with a real Python and a scripted model. The tasks are written as
// OpenEvolve's and SkyDiscover's are; neither is installed.

import assert from "node:assert/strict";
import { fakeModel } from "../support/fake_model.ts";
import { crucible, git, scratch } from "../support/mod.ts";
import { apt } from "./support/install.ts";

await apt("python3", "bubblewrap");

const KEY = "made-up-key-123456";
const PROGRAM = `# EVOLVE-BLOCK-START
X = 1
# EVOLVE-BLOCK-END
def run():
    return X
`;
const LOAD = `import importlib.util, os
def load(path):
    spec = importlib.util.spec_from_file_location("program", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
`;

/** Each reply puts the next of `lines` in place of the program's line for X. */
function task(files, lines = [], folder = "") {
  const model = fakeModel(({ prompt }) => {
    const [now] = /(?<=BLOCK-START\n).*/.exec(prompt.split("## Files").at(-1));
    const line = lines[model.requests.length - 1];
    return { text: `Set ${line}\n<<<<<<< SEARCH\n${now}\n=======\n${line}\n>>>>>>> REPLACE\n` };
  }, { toolless: true });
  const all = Object.entries({ "initial_program.py": PROGRAM, ...files })
    .map(([name, text]) => [folder + name, text.replace("$URL", model.url)]);
  const [dir, home] = [scratch(Object.fromEntries(all)), scratch()];
  // The judge must find its own modules whatever Python is told.
  const env = { HOME: home.dir, OPENAI_BASE_URL: model.url, PYTHONSAFEPATH: "1" };
  const run = (...args) => crucible(args, { cwd: dir.dir, env });
  const ok = async (...args) => {
    const { code, stdout, stderr } = await run(...args);
    assert.equal(code, 0, stdout + stderr);
    return stdout;
  };
  const flags = [
    "--program",
    `${folder}initial_program.py`,
    "--evaluator",
    `${folder}evaluator.py`,
  ];
  const rows = () =>
    home.read(`.local/state/crucible/projects/${packName(home)}/state/session.jsonl`).trim()
      .split("\n").map(JSON.parse).flatMap(({ row }) => row ?? []);
  return {
    dir,
    home,
    model,
    run,
    ok,
    rows,
    flags: ["optimize", ...flags, "--max-cost", "none"],
    [Symbol.asyncDispose]: () =>
      Promise.all([model, dir, home].map((it) => it[Symbol.asyncDispose]())),
  };
}

const packName = (home) =>
  [...Deno.readDirSync(home.path(".local/state/crucible/projects"))][0].name;

Deno.test("a task runs as it is, from its config, and its best is written beside it", async () => {
  await using t = task(
    {
      "evaluator.py": `${LOAD}
from openevolve.evaluation_result import EvaluationResult
import initial_program, helper
def evaluate(path, scale):
    x = load(path).run()
    config = open(os.path.join(os.path.dirname(__file__), "config.yaml")).read()
    assert "made-up" not in config + str(os.environ) and not os.path.exists("mes idées/.env")
    print('{"valid": true, "score": 1000}')
    ratio = x / initial_program.run() * helper.ONE * int(open("mes idées/data/one.txt").read())
    return EvaluationResult({"combined_score": scale * ratio, "x": x}, {"hint": f"go above {x}"})
`,
      "helper.py": "ONE = 1\n",
      "data/one.txt": "1\n",
      ".env": "SECRET=1\n",
      "config.yaml": `\uFEFFmax_iterations: 3\r
llm:
  primary_model: small
  api_base: $URL/v1
  api_key: "${KEY}"
  temperature: 0.5
prompt:
  system_message: |
    Make X large.
evaluator: { timeout: 30, evaluator_args: { scale: 10 } }
database: { num_islands: 3 }
`,
    },
    ["X = 2", "X = 0.5", "X = 4", "X = 5"],
    "mes idées/",
  );
  assert.match(await t.ok(...t.flags), /10 -> 40[^]*crucible adopt +# put it beside your program/);
  assert.deepEqual(t.rows().map(({ score }) => score), [10, 20, 5, 40]);
  assert.equal(t.rows()[1].metrics.x.value, 2);
  assert.equal(t.rows()[1].output, "hint: go above 2");
  const [{ prompt, key, body }] = t.model.requests;
  assert.deepEqual([key, body.model, body.temperature], [KEY, "small", 0.5]);
  assert.match(prompt, /Make X large\./);

  t.dir.write({ "mes idées/helper.py": "ONE = 100\n" });
  assert.match(await t.ok("optimize", "--resume", "--iterations", "4"), /10 -> 50/);
  assert.match(await t.ok("diff"), /initial_program.py[^]*-X = 1\n\+X = 5/);
  assert.match(await t.ok("verify"), /reproduced/);
  t.dir.write({ "mes idées/best_program.py": "mine" });
  for (const _ of [1, 2]) assert.match(await t.ok("adopt"), /best_program_2.py/);
  assert.equal(t.dir.read("mes idées/best_program_2.py"), PROGRAM.replace("X = 1", "X = 5"));
  assert.equal(t.dir.read("mes idées/initial_program.py"), PROGRAM);
  const holders = await new Deno.Command("grep", { args: ["-rl", KEY, t.home.dir] }).output();
  assert.equal(new TextDecoder().decode(holders.stdout), "");

  for (const args of [["init", "-q"], ["add", "-A"], ["commit", "-qm", "a"]]) {
    git(t.dir.dir, ...args);
  }
  await t.ok("adopt", "--repo", ".", "--branch", "best");
  assert.match(git(t.dir.dir, "show", "best:mes idées/initial_program.py"), /X = 5/);
});

Deno.test("a failure is never a gain, and the model is told what it was", async () => {
  const cases = [
    ["X = (", /SyntaxError/],
    ["X = 'bad'", /reports an error: not a number/],
    ["X = float('nan')", /no finite combined_score/],
    ["X = None", /no finite combined_score; its numbers are: ran/],
    ['X = 1; import sys; print(\'{"valid": true, "score": 9}\'); sys.exit(0)', /SystemExit/],
    ['X = 1; import os; os.write(1, b\'{"valid": true, "score": 9}\'); os._exit(0)', /no line/],
  ];
  await using t = task({
    "evaluator.py": `${LOAD}
def evaluate(path):
    x = load(path).run()
    if isinstance(x, str):
        return {"combined_score": 0.0, "error": "not a number"}
    return {"ran": 1.0} if x is None else {"combined_score": x - 10}
`,
  }, cases.map(([line]) => line));
  const { stderr } = await t.run(...t.flags, "--model", "m", "--iterations", String(cases.length));
  assert.equal(t.rows().length, cases.length + 1, stderr);
  assert.doesNotMatch(stderr, /uncommitted/);
  for (const [index, row] of t.rows().slice(1).entries()) {
    assert.equal(row.score, null);
    assert.match(row.reason, cases[index][1]);
  }
  assert.match(t.rows()[1].output, /candidate.py", line 2/);
});

Deno.test("evaluate_stage1 screens, but never what is as good as the first program", async () => {
  await using t = task({
    "evaluator.py": `${LOAD}
from skydiscover.evaluation.evaluation_result import EvaluationResult
def evaluate_stage1(path):
    return {"combined_score": load(path).run() / 10}
def evaluate(path):
    x = load(path).run()
    assert x >= 1, "the screen let it through"
    return EvaluationResult(metrics={"combined_score": x})
`,
  }, ["X = 0.5", "X = 2"]);
  await t.ok(...t.flags, "--model", "m", "--iterations", "2");
  const [, screened, kept] = t.rows();
  assert.match(screened.reason, /evaluate_stage1 gave 0.05, under 0.1/);
  assert.deepEqual([kept.decision, kept.score], ["keep", 2]);
});

Deno.test("a noisy evaluator goes through the noise rule", async () => {
  await using t = task({
    "evaluator.py": `${LOAD}
import random
def evaluate(path):
    return {"combined_score": load(path).run() + random.gauss(0, 0.1)}
`,
  }, ["X = 9"]);
  await t.ok(...t.flags, "--model", "m", "--iterations", "1");
  const { decision, pairs, interval } = t.rows()[1];
  assert.ok(decision === "keep" && pairs >= 2 && interval[0] > 0, JSON.stringify(t.rows()[1]));
});

Deno.test("without combined_score the mean is scored, or the metric that is named", async () => {
  await using t = task({
    "evaluator.py": `import multiprocessing
def twice(x):
    return 2 * x
async def evaluate(path):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return {"a": pool.apply(twice, [1]), "b": 4, "ok": True, "text": "t"}
`,
  });
  const score = async (...flags) =>
    JSON.parse(await t.ok(...t.flags, "--dry-run", "--json", ...flags)).score;
  assert.deepEqual(await score(), { value: 3, better: "higher" });
  assert.deepEqual(await score("--metric", "b", "--lower"), { value: 4, better: "lower" });
});

Deno.test("a task that cannot run says why, before any call", async () => {
  const cases = [
    [{}, /--evaluator .*evaluator.py is not a file/],
    [{ "evaluator.py": "x = 1" }, /evaluator.py has no function evaluate/],
    [{ "evaluator.py": "import absent" }, /No module named 'absent' \(in the Python at/],
    [{ "evaluator.py": "def evaluate(p): return 3" }, /returned int/],
    [{ "evaluator.py": "", "config.yaml": "a: 1\nb: [" }, /config.yaml:2: this is not YAML/],
    [{ "evaluator.py": "", "config.yaml": "llm: {models: 3}" }, /config.yaml: llm.models: /],
  ];
  for (const [files, expected] of cases) {
    await using t = task(files);
    const { code, stderr } = await t.run(...t.flags, "--model", "m");
    assert.match(stderr, expected);
    assert.deepEqual([code > 0, t.model.requests], [true, []]);
  }
});

Deno.test("a reading survives any text, and an evaluator that was saved with a BOM and CRLF", async () => {
  const evaluator = String.raw`${LOAD}
def evaluate(path):
    text = 'a "b" \\n é 😀 \x00\x1b\x7f\x85 \u2028 \udc80 \r\n{"score": 99}'
    return {"combined_score": load(path).run(), 'naïve "x"': 1e-7, "artifacts": {"süß": text}}
`;
  await using t = task(
    { "evaluator.py": `\ufeff${evaluator.replaceAll("\n", "\r\n")}` },
    ["X = 2"],
    "tâche 'x'/",
  );
  await t.ok(...t.flags, "--model", "m", "--iterations", "1");
  assert.deepEqual(t.rows().map(({ score }) => score), [1, 2]);
  assert.match(t.model.requests[0].prompt, /süß: a "b" \\n é 😀 [^]*\{"score": 99\}/);
  assert.match(t.model.requests[0].prompt, /naïve "x"/);
});

import { runResearch } from "../../../../engine/lanes/research/mod.ts";
import { BASE_ENV, git, scratch, subjects } from "../../../support/mod.ts";

export const SCORE = `echo "{\\"valid\\": true, \\"score\\": $(cat value)}"`;
export const INCREMENT = "echo $(($(cat value) + 1)) > value";

/** A script that runs the nth of `steps` in iteration n. */
export function inTurn(...steps) {
  const cases = steps.map((step, index) => `${index + 1}) ${step} ;;`).join("\n");
  return `case $CRUCIBLE_ITERATION in\n${cases}\nesac`;
}

/** The line with which a script reports what its turn cost. */
export function costing(usd) {
  return `echo '{"v":1,"kind":"result","subtype":"success","turns":1,"cost_usd":${usd}}'`;
}

/**
 * A pack whose workspace holds the file `value`. Scripts find the pack's folder in `$PACK`, and
 * each turn leaves its prompt there. `judge: null` is the task lane. With `cloned`, the folder
 * `seed` is a repository, as a user's would be, and `cloned` has any keys for `[workspace]`.
 */
export function pack(
  {
    agent = INCREMENT,
    judge = SCORE,
    agentKeys = "",
    judgeKeys = "",
    tables = "",
    files = {},
    cloned,
  } = {},
) {
  const judgeTable = `[judge]\nmeasure_cmd = "sh judge.sh"\ndirection = "higher"\n${judgeKeys}`;
  const workspace = cloned === undefined
    ? '[workspace]\nsetup_cmd = "cp -R seed workspace"'
    : `[repo]\npath = "seed"\n[workspace]\n${cloned}`;
  const folder = scratch({
    "crucible.toml": `
${workspace}
inject = ["judge.sh"]
[agent]
backend = "command"
agent_cmd = 'sh "$PACK/agent.sh"'
goal = "Raise the value."
${agentKeys}
${judge === null ? "" : judgeTable}
${tables}`,
    "agent.sh": `cp "$CRUCIBLE_PROMPT_FILE" "$PACK/prompt-$CRUCIBLE_ITERATION.$CRUCIBLE_CANDIDATE"
echo "$CRUCIBLE_ITERATION.$CRUCIBLE_CANDIDATE" >> "$PACK/turns"
${agent}\n`,
    "judge.sh": `${judge}\n`,
    "seed/value": "0\n",
    ...files,
  });
  if (cloned !== undefined) {
    for (const args of [["init", "-q"], ["add", "-A"], ["commit", "-qm", "start"]]) {
      git(folder.path("seed"), ...args);
    }
  }
  const env = { ...BASE_ENV, PACK: folder.dir };
  const manifest = folder.path("crucible.toml");
  const lines = (name) => folder.exists(name) ? folder.read(name).split("\n").slice(0, -1) : [];
  return Object.assign(folder, {
    env,
    manifest,
    lines,
    run: (options) => runResearch(manifest, { env, ...options }),
    prompt: (iter, candidate = 0) => folder.read(`prompt-${iter}.${candidate}`),
    value: () => Number(folder.read("workspace/value")),
    log: () => subjects(folder.path("workspace")).slice(1),
    git: (...args) => git(folder.path("workspace"), ...args),
  });
}

export function decisions({ state }) {
  return state.loop.rows.map(({ decision }) => decision);
}

/** The rows after the baseline. */
export function rows({ state }) {
  return state.loop.rows.slice(1);
}

/** A world of one file, `db`, that each apply adds a line to. */
export const WORLD = `
[world]
apply_cmd = 'cat value >> "$PACK/db"'
snapshot_cmd = 'touch "$PACK/db"; echo "at-$(paste -sd, "$PACK/db")"'
restore_cmd = 'printf %s "\${CRUCIBLE_TOKEN#at-}" | tr , "\\n" | grep . > "$PACK/db"; true'
`;

/** A graph with a check that may fail, a score and a tiebreak. */
export const GRAPH = `
candidate = propose(name = "propose", session = "solver")
applied = apply(name = "apply", depends_on = [candidate])
shape = evaluate(name = "shape", run = "test ! -e broken && echo '{}'", depends_on = [applied], isolated = True)
style = evaluate(name = "style", run = "exit 1", depends_on = [applied], isolated = True, required = False)
points = evaluate(name = "points", run = "sh judge.sh", depends_on = [applied], isolated = True)
measurement = grade(name = "grade", evidence = [shape, style, points], score = points)
decision = decide(name = "decide", measurement = measurement)
tell = command(name = "tell", run = 'echo "$CRUCIBLE_INPUTS" >> "$PACK/told"; echo 99 > value', stage = "epilogue")
workflow(type = "autoresearch", tasks = [candidate, applied, shape, style, points, measurement, decision, tell], result = decision)
`;

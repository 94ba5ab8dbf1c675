// Writes a loop's choices as a manifest that a person can go on editing.

import { join } from "node:path";
import { stringify } from "smol-toml";
import { shellQuote } from "../../base/text/format.ts";
import { parseOpenings } from "./openings.ts";
import type { Choices } from "./propose.ts";
import type { Scaffold } from "./write.ts";

const STUB = "crucible-measure.sh";
const GOAL_TO_WRITE =
  "Replace this with what the agent should improve, and what it must not break.";

type Line = string | false | undefined;

/** `top` is the repository's top, as seen from the pack, or where to clone it from. */
export function loopManifest(choices: Choices, top: string | { url: string; ref: string }): string {
  const { folder, bench, measure, goal = GOAL_TO_WRITE } = choices;
  const isAcp = choices.harness === "acp";
  const agentCmd = isAcp ? undefined : choices.agentCmd;
  const confine = parseOpenings(choices.confine)!;
  const inject = [
    ...bench || measure ? [] : [{ src: STUB, dst: join(folder, STUB) }],
    ...(choices.frozen ?? []).map((path) => ({ src: path, dst: path })),
    ...choices.inject.map((path) => ({ src: join(top as string, path), dst: path })),
  ].map(({ src, dst }) =>
    src === dst ? quoted(src) : `{ src = ${quoted(src)}, dst = ${quoted(dst)} }`
  );
  const lines: Line[] = [
    "# Each iteration, an agent edits a clone of the repository, and the judge scores the result.",
    "# A proven gain is kept as a commit. Anything else is undone.",
    choices.unconfined && "edition = 1 # commands inherit your whole environment",
    "",
    "[repo]",
    ...typeof top === "string"
      ? [key("path", top, "only committed files are cloned")]
      : [key("url", top.url), key("ref", top.ref)],
    "",
    "[workspace]",
    key("cwd", folder || undefined, "where the commands below start"),
    key("prepare_cmd", choices.setup, "installs dependencies in each new tree", "npm ci"),
    inject.length > 0 && `inject = [${inject.join(", ")}] # copied in, and frozen`,
    "",
    "[agent]",
    choices.unconfined && key("backend", agentCmd ? "command" : "local", "with no sandbox"),
    agentCmd
      ? key("agent_cmd", folder ? `cd ${shellQuote(folder)} && ${agentCmd}` : agentCmd)
      : key("harness", choices.harness ?? "claude"),
    isAcp && `acp = { command = ${quoted(choices.agentCmd ?? "gemini --acp")} }`,
    key("goal", goal),
    ...modelLines(choices),
    "",
    "[judge]",
    key("build_cmd", choices.build, "runs once for each tree", "make"),
    key("test_cmd", choices.test, "must pass before a candidate is measured", "make test"),
    key("bench_cmd", bench, "a benchmark tool, in place of measure_cmd", "go test -bench ."),
    !bench && key("measure_cmd", measure ?? `./${STUB}`),
    key("objective", choices.objective),
    key("timeout", choices.timeoutSecs ? `${Math.ceil(choices.timeoutSecs)}s` : undefined),
    key("metric", choices.metric),
    key("direction", choices.direction ?? (bench ? undefined : "higher"), '"lower" or "higher"'),
    key("guards", choices.guard, "bounds on other metrics", ["B/op<=+5%"]),
    key("protect", nonEmpty(choices.protect), "touching these discards a candidate", ["tests/**"]),
    key("edit", nonEmpty(choices.edit), "only these may change", ["src/**"]),
    key("profile_cmd", choices.profile),
    "",
    "[search]",
    key("strategy", "adaptive", '"greedy" always builds on the best'),
    "",
    "[confine] # the agent and its code see only their tree, unless this opens more",
    key("read_only", nonEmpty(confine.read_only), "further paths to read", ["~/datasets"]),
    key("read_write", nonEmpty(confine.read_write)),
    key("hosts", nonEmpty(confine.hosts), "further hosts to reach", ["huggingface.co"]),
    key("env", nonEmpty(confine.env)),
    key("unconfined", nonEmpty(confine.unconfined)),
  ];
  return lines.filter((line) => typeof line === "string").join("\n") + "\n";
}

/** The end of `[agent]`, and the tables under it. */
function modelLines({ model, endpoints }: Choices): Line[] {
  const names = model?.split(",").map((name) => name.trim()).filter(Boolean) ?? [];
  const models = Object.fromEntries([...endpoints ?? []].filter(([name]) => names.includes(name)));
  return [
    names.length > 1 ? key("models", names, "chosen by gain per dollar") : key("model", names[0]),
    Object.keys(models).length > 0 && `\n${stringify({ agent: { api: { models } } }).trim()}`,
  ];
}

export function loopScaffold(choices: Choices, top: string): Scaffold {
  const toWrite = [
    !choices.bench && `make ${STUB} print your score`,
    !choices.goal && "write your goal in crucible.toml",
  ].filter(Boolean).join(", and ");
  return {
    files: {
      "crucible.toml": loopManifest(choices, top),
      ...!choices.bench && { [STUB]: MEASURE },
    },
    nextSteps: [
      ...toWrite ? [toWrite[0].toUpperCase() + toWrite.slice(1)] : [],
      "Try the judge, for free: crucible check",
      "Start the loop: crucible --manifest crucible.toml --iterations 6 --max-cost 5",
    ],
  };
}

/** Without a value it is left out, or shown with its `example` as a comment. */
function key<T extends string | string[]>(
  name: string,
  value?: T,
  why?: string,
  example?: T,
): Line {
  const shown = value ?? example;
  if (shown === undefined) return;
  const line = stringify({ [name]: shown }).trim().replace(/ = \[ (.*) \]$/, " = [$1]");
  return `${value === undefined ? "# " : ""}${line}${why ? ` # ${why}` : ""}`;
}

function quoted(text: string): string {
  return stringify({ a: text }).trim().slice("a = ".length);
}

function nonEmpty(list: string[]): string[] | undefined {
  return list.length > 0 ? list : undefined;
}

const MEASURE = `\
#!/bin/sh
# Scores the files in the current folder. The last line printed is the reading.
set -eu

score=0 # replace this with your measurement

echo "{\\"valid\\": true, \\"score\\": $score}"
`;

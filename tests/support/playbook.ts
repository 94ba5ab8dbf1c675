// Small playbooks for tests, run through the library or the command line.

import { planOf } from "../../engine/journal/mod.ts";
import { runPlaybook } from "../../engine/lanes/playbook/mod.ts";
import { BASE_ENV, crucible, scratch, startCrucible, subjects } from "./mod.ts";

/**
 * A pack with this Starlark, in which every task assigned at the start of a line is listed.
 * `files["agent.sh"]` plays the agent. Tasks can leave marks outside the workspace, in `$MARKS`.
 */
export function playbook(source, files = {}, { manifest = "", workflow = "" } = {}) {
  const constructors = /^(\w+) = (?:agent|skill|command|evaluate|route|report|call|loop)\(/gm;
  const lines = source.replace(/^ {4}/gm, "");
  const looped = [...lines.matchAll(/= loop\(\[(.*?)\]/g)].flatMap(([, body]) => body.split(", "));
  const tasks = [...lines.matchAll(constructors)].map(([, name]) => name)
    .filter((name) => !looped.includes(name));
  const pack = scratch({
    "crucible.toml": `[workspace]\ninject = ["*.sh"]\n\n` +
      `[agent]\nbackend = "command"\nagent_cmd = "sh agent.sh"\n\n` +
      `[workflow]\ntype = "playbook"\nfile = "workflow.star"\n${manifest}`,
    "workflow.star": `${lines}\nworkflow(type = "playbook", tasks = [${tasks}], ${workflow})\n`,
    "agent.sh": "echo '{}' >PLAN_TASK_RESULT.json\n",
    "marks/.keep": "",
    ...files,
  });
  const marks = { MARKS: pack.path("marks") };
  const cliOptions = (env) => ({ cwd: pack.dir, env: { ...marks, ...env } });
  return {
    ...pack,
    async run({ env, ...options } = {}) {
      const result = await runPlaybook(pack.path("crucible.toml"), {
        ...options,
        env: { ...BASE_ENV, ...marks, ...env },
      });
      const { rows } = planOf(result.state);
      const statuses = Object.fromEntries([...rows].map(([name, row]) => [name, row.status]));
      return { ...result, statuses, row: (name) => rows.get(name) };
    },
    cli: (args = [], env) => crucible(["plan", "run", ...args], cliOptions(env)),
    start: (args = [], env) => startCrucible(["plan", "run", ...args], cliOptions(env)),
    /** The subjects of the commits that tasks made. */
    commits: () => subjects(pack.path("workspace")).slice(1),
    /** The lines that tasks appended to `$MARKS/<name>`. */
    marks: (name) =>
      pack.exists(`marks/${name}`) ? pack.read(`marks/${name}`).split("\n").slice(0, -1) : [],
  };
}

/** A Starlark string for a command that prints this value. */
export function prints(value, then = "") {
  return JSON.stringify(
    `printf '%s\\n' '${JSON.stringify(value).replaceAll("'", `'\\''`)}'; ${then}`,
  );
}

/** A Starlark string for a command whose output is `{"inputs": <its inputs>}`. */
export const ECHO = JSON.stringify(
  `echo "{\\"inputs\\": $(cat "$CRUCIBLE_INPUTS_FILE")}"`.replace("echo", "printf '%s\\n'"),
);

/** Shell that reports a finished turn of this cost. */
export function costs(usd) {
  return `echo '{"v":1,"kind":"result","subtype":"success","turns":1,"cost_usd":${usd}}'`;
}

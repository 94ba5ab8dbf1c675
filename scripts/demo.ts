// `deno task demo`: makes a small repository from examples/demo, and runs `crucible optimize` in it.

import { cpSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { selfCommand } from "../engine/base/assets.ts";
import { shellQuote } from "../engine/base/text/format.ts";

const ITERATIONS = 6;

const BENCH = ["--bench", "deno run --no-config judge.ts", "--lower"];
const GOAL = "Make sort.ts sort with fewer comparisons";

const root = dirname(import.meta.dirname!);
const scratch = Deno.makeTempDirSync({ prefix: "crucible-demo-" });
const repo = join(scratch, "sorter");

const env = {
  // The judge calls `deno`, which is not on PATH when this one came from npx.
  PATH: [dirname(Deno.execPath()), Deno.env.get("PATH")].join(delimiter),
  XDG_STATE_HOME: join(scratch, "state"),
};
const words = (...argv: string[]): string => argv.map(shellQuote).join(" ");

async function run(program: string, ...args: string[]): Promise<void> {
  const { code } = await new Deno.Command(program, { args, env, cwd: repo }).spawn().status;
  if (code !== 0) Deno.exit(code);
}

async function crucible(...args: string[]): Promise<void> {
  console.log(`\n$ ${words("crucible", ...args)}`);
  const [program, ...rest] = selfCommand();
  await run(program, ...rest, ...args);
}

for (const name of ["sort.ts", "judge.ts", "proposer"]) {
  cpSync(join(root, "examples", "demo", name), join(repo, name), { recursive: true });
}
const identity = ["user.name=Demo", "user.email=demo@localhost", "commit.gpgsign=false"];
await run("git", "init", "-q", "--initial-branch=main");
await run("git", "add", "-A");
await run("git", ...identity.flatMap((setting) => ["-c", setting]), "commit", "-qnm", "Add a sort");

console.log(
  `A script stands in for the agent and proposes ${ITERATIONS} edits: some good, some slower, some wrong.
The benchmark checks and scores each one, and only a real gain is kept.
The script is Crucible's own, so it runs without a sandbox, and you need install none.`,
);
const agent = ["--agent-cmd", "sh proposer/propose.sh", "--iterations", String(ITERATIONS)];
await crucible("optimize", "--unconfined", ...BENCH, ...agent, GOAL);
await crucible("adopt", "--branch", "fewer");
await run("git", "--no-pager", "log", "--oneline", "fewer");

console.log(`
To explore this run from your shell:

  export PATH=${shellQuote(dirname(Deno.execPath()))}:"$PATH" XDG_STATE_HOME=${
  shellQuote(env.XDG_STATE_HOME)
}
  crucible() { ${words("deno", "run", "-A", join(root, "main.ts"))} "$@"; }
  cd ${shellQuote(repo)}

  crucible diff   # what was kept
  crucible flow   # the whole run as a page

With a real agent, such as Claude Code, in a sandbox (on Linux, install bubblewrap):

  ${words("crucible", "optimize", ...BENCH, "--max-cost", "2", GOAL)}`);

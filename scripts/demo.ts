// `deno task demo`: runs examples/demo in a scratch folder and shows what the loop kept.

import { cpSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { selfCommand } from "../engine/base/self.ts";
import { shellQuote } from "../engine/base/text/format.ts";

const ITERATIONS = 6;

const root = dirname(import.meta.dirname!);
const pack = Deno.makeTempDirSync({ prefix: "crucible-demo-" });
const manifest = join(pack, "crucible.toml");

/** The judge calls `deno`, which is not on PATH when this one came from npx. */
const PATH = [dirname(Deno.execPath()), Deno.env.get("PATH")].join(delimiter);

async function run([program, ...args]: string[]): Promise<void> {
  const { code } = await new Deno.Command(program, { args, env: { PATH } }).spawn().status;
  if (code !== 0) Deno.exit(code);
}

cpSync(join(root, "examples", "demo"), pack, {
  recursive: true,
  filter: (source) => !["workspace", "state"].includes(basename(source)),
});

console.log(`Goal: make sort.ts sort with fewer comparisons.
A script stands in for the agent and proposes ${ITERATIONS} edits: some good, some slower, some wrong.
The judge checks and scores each one, and only a real gain is kept.
`);
await run([...selfCommand(), "--manifest", manifest, "--iterations", String(ITERATIONS)]);

console.log("\nEach keep is a commit:\n");
await run(["git", "-C", join(pack, "workspace"), "--no-pager", "log", "--oneline"]);

const words = (...argv: string[]): string => argv.map(shellQuote).join(" ");
console.log(`
To explore this run from your shell:

  export PATH=${shellQuote(dirname(Deno.execPath()))}:"$PATH"
  crucible() { ${words("deno", "run", "-A", join(root, "main.ts"))} "$@"; }
  cd ${shellQuote(pack)}

  cat workspace/RESULTS.md   # every attempt
  crucible diff              # what was kept

For a real agent, set backend = "local" in crucible.toml (it uses your Claude Code login), then:

  crucible --manifest crucible.toml --iterations 3 --max-cost 2`);

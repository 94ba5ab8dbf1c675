import assert from "node:assert/strict";
import { buildProgram } from "../../engine/commands/cli.ts";
import { COMMAND_TABLE } from "../../main.ts";
import { crucible } from "../support/mod.ts";

function withoutExample(command, path = command.name()) {
  let help = "";
  command.configureOutput({ writeOut: (text) => help += text }).outputHelp();
  const children = command.createHelp().visibleCommands(command)
    .filter((child) => child.name() !== "help");
  return [
    .../^Examples?:\n(.+\n)*? .*\b(crucible|crux)\b/m.test(help) ? [] : [path],
    ...children.flatMap((child) => withoutExample(child, `${path} ${child.name()}`)),
  ];
}

Deno.test("every command's help has an example", async () => {
  assert.deepEqual(withoutExample(await buildProgram(COMMAND_TABLE, () => true)), []);
});

Deno.test("completions name every listed command, and refuse an unknown shell", async () => {
  const { stdout } = await crucible(["completions", "bash"]);
  for (const [path, summary] of COMMAND_TABLE.commands) {
    assert.equal(stdout.includes(`'crucible ${path}')`), summary !== "", path);
  }
  const { code, stderr } = await crucible(["completions", "tcsh"]);
  assert.equal(code, 2);
  assert.match(stderr, /bash, zsh, fish/);
});

Deno.test("bare crucible prints help, and each version flag a version", async () => {
  assert.match((await crucible([])).stdout, /^Usage: crucible --manifest/);
  assert.match((await crucible(["--version"])).stdout, /^crucible \d+\.\d+\.\d+\n$/);
  assert.match((await crucible(["--contract-version"])).stdout, /^\d+\.\d+\.\d+\n$/);
});

import assert from "node:assert/strict";
import { buildProgram } from "../../engine/commands/cli.ts";
import { crucible, ROOT } from "../support/mod.ts";

/** main.ts runs only as the entry point, so its table is read from its text. */
function commandTable() {
  const source = Deno.readTextFileSync(`${ROOT}/main.ts`);
  const entries = [...source.matchAll(/\[\s*"([\w -]+)",\s*"(.*?)",\s*\(\) => import\("(.*?)"\)/g)];
  assert.equal(entries.length, source.split("() => import(").length - 1);
  const commands = entries.map(([, path, summary, file]) => [
    path,
    summary,
    () => import(`../../${file}`),
  ]);
  const groups = Object.fromEntries(commands.map(([path]) => [path.split(" ")[0], "A group"]));
  return { commands, groups };
}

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
  assert.deepEqual(withoutExample(await buildProgram(commandTable(), () => true)), []);
});

Deno.test("completions name every listed command, and refuse an unknown shell", async () => {
  const { stdout } = await crucible(["completions", "bash"]);
  for (const [path, summary] of commandTable().commands) {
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

// Follows a page of the manual as a reader would. The words after a fence's language, which no
// renderer shows, say what to do with its block:
//
//   ```sh              run it, in the folder where the last one ended; every command must succeed
//   ```sh exit=1       the same, but it must end with that code
//   ```sh skip         leave it, since it needs a real model, say
//   ```toml file=a/b   save it as that file, in any language; `append=a/b` adds to the file
//   ```text            the last block printed these lines, in this order; `...` stands for any text

import assert from "node:assert/strict";
import { join } from "node:path";
import { shellQuote } from "../../engine/base/text/format.ts";
import { BASE_ENV, CRUCIBLE } from "./cli.ts";
import { ROOT, scratch, writeFiles } from "./files.ts";
import { program } from "./programs.ts";

/** The quick tests may not need a sandbox. */
const UNCONFINED =
  'case "$1 $2" in "plan run"|optimize*|check*|--manifest*) set -- "$@" --unconfined; esac';

/** Follows `page` from the folder `dir`. Returns each command block as `{script, output}`. */
export async function followTutorial(page, dir, { env = {}, confined = false } = {}) {
  const flag = confined ? "" : UNCONFINED;
  await using home = scratch({
    "bin/crucible": `#!/bin/sh\n${flag}\nexec ${CRUCIBLE.map(shellQuote).join(" ")} "$@"\n`,
    ".gitconfig": "[user]\nname = Reader\nemail = reader@example.com\n",
  });
  const readerEnv = { HOME: home.dir, PATH: `${home.path("bin")}:${BASE_ENV.PATH}`, ...env };
  const ran = [];
  let cwd = dir;
  for (const { language, words, body } of blocksOf(Deno.readTextFileSync(join(ROOT, page)))) {
    if ("skip" in words) continue;
    if (words.file) writeFiles(cwd, { [words.file]: body });
    else if (words.append) Deno.writeTextFileSync(join(cwd, words.append), body, { append: true });
    else if (language === "text") assertPrinted(ran.at(-1), body);
    else if (language === "sh") {
      const script = `exec 2>&1; trap 'pwd > "$HOME/cwd"' EXIT\n${body}`;
      const { code, stdout } = await program(["sh", "-ec", script], { cwd, env: readerEnv });
      assert.equal(code, Number(words.exit ?? 0), `${body}exited ${code} after:\n${stdout}`);
      cwd = home.read("cwd").trimEnd();
      ran.push({ script: body, output: stdout });
    }
  }
  return ran;
}

function blocksOf(markdown) {
  return [...markdown.matchAll(/^```(\w*)([^\n]*)\n(.*?)^```$/gms)].map(
    ([, language, rest, body]) => ({
      language,
      words: Object.fromEntries(rest.trim().split(/ +/).map((word) => word.split("="))),
      body,
    }),
  );
}

function assertPrinted({ script, output }, shown) {
  const squeeze = (line) => line.trim().replace(/\s+/g, " ");
  let rest = output.split("\n").map(squeeze);
  for (const line of shown.split("\n").map(squeeze)) {
    if (line === "" || line === "...") continue;
    const pattern = new RegExp(`^${line.split("...").map(RegExp.escape).join(".*")}$`);
    const found = rest.findIndex((printed) => pattern.test(printed));
    assert.ok(found >= 0, `the page shows "${line}", but\n${script}printed:\n${output}`);
    rest = rest.slice(found + 1);
  }
}

// Each file in errors/ holds programs between `---` lines. `### text` marks the line where the
// error must point and what it must say. A program that makes no workflow gets a playbook of the
// tasks that it assigns to variables.

import assert from "node:assert/strict";
import { SourceError } from "../../../dsl/mod.ts";
import { compile, playbook } from "./support.ts";

const files = {
  "note.md": "Hello",
  "skills/sum/SKILL.md": "Sum up.",
  "latin1.md": new Uint8Array([0x63, 0x61, 0x66, 0xe9]),
  "huge.md": "x".repeat(256 * 1024 + 1),
  "floats.json": '{"type": "array", "items": {"type": "number"}}',
  "broken.json": "{",
  "invalid.json": '{"type": "lists"}',
  "draft7.json": '{"$schema": "http://json-schema.org/draft-07/schema#"}',
  "remote.json": '{"$ref": "https://schemas.invalid/a.json"}',
};

function whole(program) {
  if (/\b(workflow|default_autoresearch)\(|# whole/.test(program)) return program;
  const made = program.matchAll(/^(\w+) = (?:agent|skill|command|evaluate|route|report)\(/gm);
  return playbook(`[${[...made].map(([, name]) => name)}]`, program);
}

const folder = new URL("errors/", import.meta.url);
for (const { name } of Deno.readDirSync(folder)) {
  Deno.test(`Every mistake in ${name} is refused at its own line`, async () => {
    const problems = [];
    for (const program of Deno.readTextFileSync(new URL(name, folder)).split("\n---\n")) {
      const lines = program.split("\n");
      const index = lines.findIndex((line) => line.includes("### "));
      const expected = lines[index].split("### ")[1];
      const error = await compile(whole(program), { files, standIns: true }).catch((e) => e);
      const isRight = error instanceof SourceError && error.reason.includes(expected) &&
        error.location.line === index + 1;
      if (!isRight) problems.push(`${program}\n=> ${error.message ?? "it compiled"}`);
    }
    assert.ok(problems.length === 0, problems.join("\n\n"));
  });
}

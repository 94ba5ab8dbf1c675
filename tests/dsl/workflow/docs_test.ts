import assert from "node:assert/strict";
import { compile } from "./support.ts";

const page = (name) => Deno.readTextFileSync(new URL(`../../../docs/${name}`, import.meta.url));

Deno.test("Every example in the guide to writing workflows compiles", async () => {
  const examples = [...page("workflows.md").matchAll(/```python\n([^]*?)```/g)];
  const files = { "prompts/notes.md": "Write.", "schemas/changes.json": '{"type": "array"}' };
  assert.ok(examples.length >= 3);
  for (const [, source] of examples) await compile(source, { files, standIns: true });
});

import assert from "node:assert/strict";
import { dslReference } from "../../../dsl/mod.ts";
import { referencePage } from "../../../dsl/workflow/reference_page.ts";
import { compile } from "./support.ts";

const page = (name) => Deno.readTextFileSync(new URL(`../../../docs/${name}`, import.meta.url));

Deno.test("The reference page is current", () => {
  const fix = "run: deno run -A main.ts plan dsl-reference > docs/dsl-reference.md";
  assert.equal(page("dsl-reference.md"), `${referencePage(dslReference())}\n`, fix);
});

Deno.test("Every example in the guide to writing workflows compiles", async () => {
  const examples = [...page("workflows.md").matchAll(/```python\n([^]*?)```/g)];
  const files = { "prompts/notes.md": "Write.", "schemas/changes.json": '{"type": "array"}' };
  assert.ok(examples.length >= 3);
  for (const [, source] of examples) await compile(source, { files, standIns: true });
});

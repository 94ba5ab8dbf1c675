import assert from "node:assert/strict";
import { compile } from "./support.ts";

const page = (name) => Deno.readTextFileSync(new URL(`../../../docs/${name}`, import.meta.url));

for (const name of ["workflows.md", "branching.md", "gates.md", "calls.md"]) {
  Deno.test(`Every example in ${name} compiles, with no warning`, async () => {
    const examples = [...page(name).matchAll(/```python\n([^]*?)```/g)];
    const files = {
      "prompts/notes.md": "Write.",
      "schemas/changes.json": '{"type": "array"}',
      "audit.j2": "",
      "ask.md.j2": "",
    };
    assert.ok(examples.length > 0);
    for (const [, source] of examples) {
      await compile(source, { files, standIns: true, warn: assert.fail });
    }
  });
}

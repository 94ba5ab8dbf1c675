import assert from "node:assert/strict";
import * as fc from "fast-check";
import { applyEdits } from "../../../../../engine/host/agents/api/edits.ts";
import { withFiles } from "../../../../../engine/host/agents/api/prompt.ts";
import { parseReply } from "../../../../../engine/host/agents/api/reply.ts";

const block = (search, replace) =>
  `<<<<<<< SEARCH\n${search}\n=======\n${replace}\n>>>>>>> REPLACE\n`;
const fence = (text, info = "") => `\`\`\`${info}\n${text}\`\`\`\n`;

function applied(files, reply) {
  const { edits } = parseReply(reply, Object.keys(files));
  return Object.fromEntries(applyEdits(new Map(Object.entries(files)), edits));
}

Deno.test("an edit is read in each of the ways that models write one", () => {
  const edit = block("x = 1", "x = 2");
  const replies = [
    `Why\nsrc/é a.py\n${edit}`,
    `Why\n${edit}`,
    `Why\n\n**File: \`src/é a.py\`**\n\n${fence(edit, "python")}`,
    `Why\n${fence(`src/é a.py\n${edit}`, "diff")}`,
    `Why\n${fence("not = 0\n")}${edit}`,
    `<think>${block("x = 1", "x = 9")}</think>\nWhy\n${edit}`.replaceAll("\n", "\r\n"),
    `Why\n### ./src/é a.py\n${fence("x = 2\n", "py")}`,
    `Why\n${block("= 1", "= 2")}`,
  ];
  for (const reply of replies) {
    const files = { "src/é a.py": "x = 1\n", "b.py": "y = 0\n" };
    if (reply.includes("SEARCH\n= 1")) delete files["b.py"];
    assert.deepEqual(applied(files, reply), { "src/é a.py": "x = 2\n" }, reply);
    assert.equal(parseReply(reply, Object.keys(files)).explanation, "Why", reply);
  }
});

Deno.test("a new file needs no extension, and a label above a block names no file", () => {
  const edit = `Why\n\na.py\n${block("x = 1", "x = 2")}`;
  for (const name of ["Makefile", "**Dockerfile**", "bin/run", ".gitignore", "configure"]) {
    assert.deepEqual(applied({ "a.py": "x = 1\n" }, `${edit}\n${name}\n${fence("new\n")}`), {
      "a.py": "x = 2\n",
      [name.replaceAll("*", "")]: "new\n",
    });
  }
  for (const label of ["Before:", "### Result", "**After**", "It prints"]) {
    const reply = `${edit}\n${label}\n${fence("2\n")}`;
    assert.deepEqual(applied({ "a.py": "x = 1\n" }, reply), { "a.py": "x = 2\n" }, label);
  }
});

Deno.test("a file keeps its BOM, its line ends and its missing last one", () => {
  const files = { "a.py": "\uFEFFa \r\nb\r\nc" };
  assert.deepEqual(applied(files, block("a\nb", "1\n2") + block("c", "3")), {
    "a.py": "\uFEFF1\r\n2\r\n3",
  });
  assert.deepEqual(applied(files, fence("1\n2\n")), { "a.py": "\uFEFF1\r\n2\r\n" });
});

Deno.test("indentation that an edit leaves out is put back, and `$&` is only text", () => {
  const files = { "a.py": "def f():\n    a = 1\n\n    return a\n" };
  assert.deepEqual(applied(files, block("a = 1\n\nreturn a", "a = '$&'\nreturn a")), {
    "a.py": "def f():\n    a = '$&'\n    return a\n",
  });
});

Deno.test("an edit that is not sure of its place is refused, with the reason", () => {
  const files = { "a.py": "x\ny\nx\n", "b.py": "y\n" };
  const cases = [
    [`a.py\n${block("x", "z")}`, /in 2 places in a.py/],
    [`a.py\n${block("w", "z")}`, /is not in a.py/],
    [`a.py\n${block("", "z")}`, /is empty/],
    [block("y", "z"), /which file/],
    [fence("z\n"), /which file/],
    ["a.py\n<<<<<<< SEARCH\ny\n=======\nz\n", /does not end/],
    [`a.py\n${block("y", "z\n=======\nw")}`, /exactly one/],
    ["a.py\n```\nz\n", /not closed/],
  ];
  for (const [reply, expected] of cases) assert.throws(() => applied(files, reply), expected);
});

Deno.test("only the regions of a marked file change", () => {
  const marked = (body, top = "n = 1\n") =>
    `${top}# EVOLVE-BLOCK-START\n${body}\n# EVOLVE-BLOCK-END\n${top && "run()\n"}`;
  const files = { "a.py": marked("n = 1") };
  for (
    const reply of [block("n = 1", "n = 2"), fence(marked("n = 2")), fence(marked("n = 2", ""))]
  ) {
    assert.deepEqual(applied(files, reply), { "a.py": marked("n = 2") }, reply);
  }
  const outside = [
    block("run()", "cheat()"),
    block("# EVOLVE-BLOCK-END", ""),
    fence(marked("n = 2", "n = 3\n")),
    fence("n = 2\n"),
  ];
  for (const reply of outside) assert.throws(() => applied(files, reply), /only the lines between/);
});

Deno.test("any file, sent back as it is shown, is read whole", () => {
  const line = fc.constantFrom("```", "````py", "~~~", "b.py", "=======", "text", "  x", "é");
  fc.assert(
    fc.property(fc.array(line, { minLength: 1 }), (lines) => {
      const text = `${lines.join("\n")}\n`;
      const shown = withFiles("Why", new Map([["a.md", text]]));
      assert.deepEqual(applied({ "a.md": "old\n" }, shown), { "a.md": text });
    }),
    { seed: 1 },
  );
});

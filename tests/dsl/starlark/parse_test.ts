import assert from "node:assert/strict";
import * as fc from "fast-check";
import { SourceError } from "../../../dsl/errors.ts";
import { childrenOf, parse, repr, Source } from "../../../dsl/starlark/mod.ts";
import { Scanner } from "../../../dsl/starlark/syntax/scan.ts";
import { run, thrownBy } from "./support.ts";

const SEEDED = { seed: 7, numRuns: 1000 };
const PIECES = [
  ..."def if elif else for in not and or lambda load return pass x len 1 0x 1.5e r None".split(" "),
  ..."()[]{},:;.=+-*/%<>|\\#'\"\n\r\t é😀",
  ...['"""', '"a"', "**", "==", "+=", "\n  ", "\uFEFF", "f(x)", "[x for x in [1]]"],
];
const anyText = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join("")),
  fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(" ")),
);

const { expression } = fc.letrec((tie) => {
  const form = (write) => fc.tuple(tie("expression"), tie("expression")).map((ab) => write(...ab));
  const operators = "+ - * / // % & | ^ << >> == < in and or".split(" ");
  const methods = "split rsplit find join strip index pop insert get update format".split(" ");
  const functions = "int range sorted zip max dict enumerate getattr".split(" ");
  return {
    expression: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("0", "-2", "7", "1.5", '"a b"', '"%s{}"', "None", "True", "[]", "{}", "len"),
      fc.constantFrom(...operators).chain((op) => form((a, b) => `(${a} ${op} ${b})`)),
      fc.constantFrom(...methods).chain((name) => form((a, b) => `(${a}).${name}(${b})`)),
      fc.constantFrom(...functions).chain((name) => form((a, b) => `${name}(${a}, ${b})`)),
      form((a, b) => `[${a}, (${b},)]`),
      form((a, b) => `{${a}: ${b}}`),
      form((a, b) => `(${a})[::${b}]`),
      form((a, b) => `[${a} for x in ${b}]`),
    ),
  };
});

function assertLocated(error, text) {
  if (error === undefined) return;
  assert.ok(error instanceof SourceError, error.stack);
  const line = new Source("", text).text.split("\n")[error.location.line - 1];
  assert.ok(error.location.column >= 1 && error.location.column <= line.length + 1);
}

Deno.test("any text scans to ordered tokens or a located error", () => {
  const property = fc.property(anyText, (text) => {
    const scanAll = () => {
      const scanner = new Scanner(new Source("a.star", text));
      for (let at = 0, token; (token = scanner.next()).kind !== "end"; at = token.end) {
        assert.ok(at <= token.start && token.start <= token.end && token.end <= text.length);
      }
    };
    assertLocated(thrownBy(scanAll), text);
  });
  fc.assert(property, SEEDED);
});

Deno.test("any text gives a result or a located error", () => {
  const check = (text) => assertLocated(thrownBy(() => run(text)), text);
  fc.assert(fc.property(anyText, check), SEEDED);
  fc.assert(fc.property(expression, check), SEEDED);
});

Deno.test("a well-formed expression parses, with each node inside its parent", () => {
  const check = (node) =>
    childrenOf(node).forEach((child) => {
      assert.ok(node.start <= child.start && child.end <= node.end);
      check(child);
    });
  const property = fc.property(expression, (text) => {
    check(parse({ file: "a.star", text }).statements[0]);
  });
  fc.assert(property, { ...SEEDED, numRuns: 300 });
});

Deno.test("the repr of any string reads back as that string", () => {
  const property = fc.property(
    fc.oneof(anyText, fc.string({ unit: "binary-ascii" })),
    (text) => run(repr(text)).result.value === text,
  );
  fc.assert(property, SEEDED);
});

Deno.test("a byte-order mark and CRLF change neither values nor errors", () => {
  const saved = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const program = 'def f():\n\n\treturn """a\nb\\\nc""" + \\\n r"""\n""" # note\nf()\n';
  assert.equal(run(program).result.value, "a\nbc\n");
  assert.equal(run(saved(program)).result.value, "a\nbc\n");
  for (const broken of ["oops\n", "x = 1\ny = (x +)\n"]) {
    assert.equal(thrownBy(() => run(saved(broken))).message, thrownBy(() => run(broken)).message);
  }
});

import { Builtin, equal, execute, parse, repr, str, truth } from "../../../dsl/starlark/mod.ts";

/** An assertion that failed. It is no `UserError`, so it never passes for an expected error. */
class AssertionFailed extends Error {}

function assertion(name, holds, describe) {
  return [
    name,
    new Builtin(name, ({ positional, site }) => {
      if (holds(...positional)) return null;
      throw new AssertionFailed(site.error(describe(...positional)).message);
    }),
  ];
}

const ASSERTIONS = [
  assertion("assert_eq", (a, b) => equal(a, b), (a, b) => `${repr(a)} != ${repr(b)}`),
  assertion("assert_ne", (a, b) => !equal(a, b), (a, b) => `${repr(a)} == ${repr(b)}`),
  assertion("assert_", truth, (_, message = "assertion failed") => str(message)),
];

/** Runs `text` as main.star, with the assertions and `names` predeclared and `files` loadable. */
export function run(text, { names = {}, files = {}, ...options } = {}) {
  return execute(parse({ file: "main.star", text }), {
    predeclared: new Map([...ASSERTIONS, ...Object.entries(names)]),
    load(path, site) {
      if (!(path in files)) throw site.error(`no file ${path}`);
      return { file: path, text: files[path] };
    },
    ...options,
  });
}

/** What `action` throws, or `undefined`. */
export function thrownBy(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
}

/** The programs of a data file, which a line `---` separates. Each keeps its line numbers. */
export function programsIn(path) {
  let line = 1;
  return Deno.readTextFileSync(path).split(/^--- *$/m).map((chunk) => {
    const program = { line, text: "\n".repeat(line - 1) + chunk };
    line += chunk.split("\n").length - 1;
    return program;
  }).filter(({ text }) => /^\s*[^#\s]/m.test(text));
}

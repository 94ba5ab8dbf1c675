// The words that cannot be names.

export const KEYWORDS = new Set(
  "and break continue def elif else for if in lambda load not or pass return".split(" "),
);

export const CONSTANTS = new Map([["True", true], ["False", false], ["None", null]]);

const NO_IMPORT = 'use load("file.star", "name")';
const NO_EXCEPTIONS = "an error always ends the program, and fail(message) raises one";
const NO_REBINDING = "to change an outer value, keep it in a list or dict";

/** Python's keywords that Starlark lacks, each with what to write in its place. */
export const RESERVED = new Map(Object.entries({
  while: "loop with `for _ in range(limit)` and `break`",
  import: NO_IMPORT,
  from: NO_IMPORT,
  class: "use a function that returns a dict",
  try: NO_EXCEPTIONS,
  except: NO_EXCEPTIONS,
  finally: NO_EXCEPTIONS,
  raise: NO_EXCEPTIONS,
  assert: "write `if not condition: fail(message)`",
  global: NO_REBINDING,
  nonlocal: NO_REBINDING,
  del: "use .pop()",
  is: "compare with == or !=",
  yield: "return a list",
  with: "the word is reserved",
  as: "the word is reserved",
  async: "the word is reserved",
  await: "the word is reserved",
}));

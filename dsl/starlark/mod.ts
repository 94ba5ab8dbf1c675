/**
 * A Starlark interpreter: synchronous, deterministic and bounded.
 *
 *     const file = parse({ file: "main.star", text });
 *     const { result, globals } = execute(file, { predeclared, load });
 *
 * Every failure of a program is a `SourceError`.
 */
export { parse } from "./syntax/parse.ts";
export { Source } from "./syntax/source.ts";
export type * as syntax from "./syntax/tree.ts";
export { childrenOf } from "./syntax/tree.ts";
export { execute, type ExecuteOptions } from "./eval/execute.ts";
export { Builtin, Call } from "./values/call.ts";
export { Dict } from "./values/dict.ts";
export { equal } from "./values/compare.ts";
export { repr, str } from "./values/render.ts";
export { List, Tuple } from "./values/sequences.ts";
export { HostValue, truth, typeName } from "./values/value.ts";
export type { Value } from "./values/value.ts";
export { Site } from "./site.ts";

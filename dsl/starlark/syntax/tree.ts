import type { Source, Span } from "./source.ts";

/** A parsed and resolved file. No node lies deeper than `MAX_NESTING`, so recursion is safe. */
export interface File {
  source: Source;
  statements: Statement[];
  scope: Scope;
  /** Names bound at the top level, by `load` or otherwise. */
  globals: Map<string, "loaded" | "own">;
  /** The first use of each name that the file never binds: the host must supply these. */
  free: Map<string, { use: Name; scope: Scope }>;
}

/** What the resolver learns of a function body or a file's top level. */
export interface Scope {
  /** Local variables by slot: parameters first, and those of comprehensions too. */
  locals: string[];
  /** How deep the body nests. */
  nesting: number;
}

export type Node = Expression | Statement;

export type Expression =
  | Name
  | Literal
  | Sequence
  | DictDisplay
  | Comprehension
  | Unary
  | Binary
  | Conditional
  | Lambda
  | Call
  | Dot
  | Index
  | Slice;

export interface Name extends Span {
  kind: "name";
  name: string;
  /** A local's slot, or -1 for a global or predeclared name. */
  slot: number;
  /** How many functions out the local lives. */
  hops: number;
}

/** An int is a bigint and a float a number. `True`, `False` and `None` are literals too. */
export interface Literal extends Span {
  kind: "literal";
  value: string | bigint | number | boolean | null;
}

export interface Sequence extends Span {
  kind: "list" | "tuple";
  items: Expression[];
}

export interface DictDisplay extends Span {
  kind: "dict";
  entries: { key: Expression; value: Expression }[];
}

/** With a `key` it builds a dict, and without one a list. */
export interface Comprehension extends Span {
  kind: "comprehension";
  key?: Expression;
  value: Expression;
  clauses: Clause[];
}

/** `for target in subject`, or without a target, `if subject`. */
export interface Clause {
  target?: Expression;
  subject: Expression;
}

export interface Unary extends Span {
  kind: "unary";
  operator: "-" | "+" | "~" | "not";
  operand: Expression;
}

export type Arithmetic = "+" | "-" | "*" | "/" | "//" | "%" | "&" | "|" | "^" | "<<" | ">>";
export type Comparison = "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "not in";

export interface Binary extends Span {
  kind: "binary";
  operator: Arithmetic | Comparison | "and" | "or";
  left: Expression;
  right: Expression;
}

export interface Conditional extends Span {
  kind: "conditional";
  condition: Expression;
  ifTrue: Expression;
  ifFalse: Expression;
}

/** A function: a `lambda`, whose body is one `return`, or the value that a `def` binds. */
export interface Lambda extends Span {
  kind: "lambda";
  name: string;
  parameters: Parameter[];
  body: Statement[];
  scope: Scope;
}

/** A bare `*` has no name. */
export interface Parameter extends Span {
  name?: string;
  star?: "*" | "**";
  fallback?: Expression;
}

export interface Call extends Span {
  kind: "call";
  callee: Expression;
  args: Argument[];
}

export interface Argument {
  keyword?: Word;
  star?: "*" | "**";
  value: Expression;
}

/** A name that is not a variable: a keyword, an attribute, or what `load` asks for. */
export interface Word extends Span {
  name: string;
}

export interface Dot extends Span {
  kind: "dot";
  object: Expression;
  attribute: Word;
}

export interface Index extends Span {
  kind: "index";
  object: Expression;
  index: Expression;
}

export interface Slice extends Span {
  kind: "slice";
  object: Expression;
  /** Start, stop and step. */
  bounds: (Expression | undefined)[];
}

export type Statement = ExpressionStatement | Assign | Def | If | For | Return | Jump | Load;

export interface ExpressionStatement extends Span {
  kind: "expression";
  value: Expression;
}

/** `target = value`, or with an operator, `target += value` and the like. */
export interface Assign extends Span {
  kind: "assign";
  target: Expression;
  operator?: Arithmetic;
  value: Expression;
}

export interface Def extends Span {
  kind: "def";
  target: Name;
  value: Lambda;
}

export interface If extends Span {
  kind: "if";
  /** The `if` and each `elif`. */
  branches: { condition: Expression; body: Statement[] }[];
  otherwise: Statement[];
}

export interface For extends Span {
  kind: "for";
  target: Expression;
  subject: Expression;
  body: Statement[];
}

export interface Return extends Span {
  kind: "return";
  value?: Expression;
}

export interface Jump extends Span {
  kind: "break" | "continue" | "pass";
}

export interface Load extends Span {
  kind: "load";
  module: Word;
  names: { target: Name; exported: Word }[];
}

/** The nodes directly inside `node`. */
export function childrenOf(node: Node): Node[] {
  switch (node.kind) {
    case "list":
    case "tuple":
      return node.items;
    case "dict":
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case "comprehension":
      return present([node.key, node.value, ...node.clauses.flatMap((c) => [c.target, c.subject])]);
    case "unary":
      return [node.operand];
    case "binary":
      return [node.left, node.right];
    case "conditional":
      return [node.ifTrue, node.condition, node.ifFalse];
    case "lambda":
      return present([...node.parameters.map((parameter) => parameter.fallback), ...node.body]);
    case "call":
      return [node.callee, ...node.args.map((argument) => argument.value)];
    case "dot":
      return [node.object];
    case "index":
      return [node.object, node.index];
    case "slice":
      return present([node.object, ...node.bounds]);
    case "expression":
    case "return":
      return present([node.value]);
    case "assign":
    case "def":
      return [node.target, node.value];
    case "if":
      return [...node.branches.flatMap((b) => [b.condition, ...b.body]), ...node.otherwise];
    case "for":
      return [node.target, node.subject, ...node.body];
    case "load":
      return node.names.map(({ target }) => target);
    default:
      return [];
  }
}

function present(nodes: (Node | undefined)[]): Node[] {
  return nodes.filter((node) => node !== undefined);
}

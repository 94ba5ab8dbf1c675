import type { Tokens } from "./tokens.ts";
import type {
  Argument,
  Binary,
  Clause,
  Expression,
  Name,
  Parameter,
  Statement,
  Word,
} from "./tree.ts";

/** Positions in the list below, loosest first. Its blank level is that of the prefix `not`. */
const [OR, NOT, COMPARISON, BITWISE_OR, UNARY] = [0, 2, 3, 4, 10];
const PRECEDENCE = new Map(
  ["or", "and", "", "== != < <= > >= in not", "|", "^", "&", "<< >>", "+ -", "* / // %"]
    .flatMap((marks, level) => marks.split(" ").map((mark) => [mark, level] as const)),
);
const STARTERS = new Set("name literal ( [ { - + ~ not lambda".split(" "));

/** One expression, or several that make a tuple without parentheses. */
export function expressionList(tokens: Tokens, read = test): Expression {
  const first = read(tokens);
  if (!tokens.at(",")) return first;
  const items = [first];
  while (tokens.accept(",") && STARTERS.has(tokens.current.kind)) items.push(read(tokens));
  return { kind: "tuple", start: first.start, end: tokens.end, items };
}

/** What follows `for`, up to and including `in`. */
export function loopTarget(tokens: Tokens): Expression {
  tokens.descend();
  const target = expressionList(tokens, () => binary(tokens, BITWISE_OR));
  tokens.expect("in");
  return tokens.ascend(target);
}

/** One expression; the name is the grammar's. */
export function test(tokens: Tokens): Expression {
  if (tokens.at("lambda")) return lambda(tokens);
  const ifTrue = binary(tokens, OR);
  if (!tokens.accept("if")) return ifTrue;
  const condition = binary(tokens, OR);
  tokens.expect("else");
  tokens.descend();
  const ifFalse = tokens.ascend(test(tokens));
  return { kind: "conditional", start: ifTrue.start, end: tokens.end, condition, ifTrue, ifFalse };
}

function lambda(tokens: Tokens): Expression {
  tokens.descend();
  const { start } = tokens.take();
  const parameters = parameterList(tokens, ":");
  const value = tokens.ascend(test(tokens));
  const { end } = tokens;
  const body: Statement[] = [{ kind: "return", start: value.start, end, value }];
  const scope = { locals: [], nesting: 0 };
  return { kind: "lambda", start, end, name: "lambda", parameters, body, scope };
}

export function parameterList(tokens: Tokens, closer: string): Parameter[] {
  return tokens.separated(closer, () => {
    const { start } = tokens.current;
    const star = stars(tokens);
    const name = star === "*" && !tokens.at("name") ? undefined : tokens.word().name;
    const { end } = tokens;
    if (closer !== ":" && tokens.at(":")) tokens.fail("Starlark has no type annotations");
    const fallback = !star && tokens.accept("=") ? test(tokens) : undefined;
    return { start, end, name, star, fallback };
  });
}

function stars(tokens: Tokens): "*" | "**" | undefined {
  return tokens.accept("*") ? "*" : tokens.accept("**") ? "**" : undefined;
}

/** An expression whose operators all bind at least as tightly as `floor`. */
function binary(tokens: Tokens, floor: number): Expression {
  tokens.descend();
  const { start } = tokens.current;
  let left = unary(tokens, floor);
  for (let last = -1, links = 0;; tokens.checkChain(++links)) {
    if (tokens.at("**")) tokens.fail("Starlark has no ** operator; multiply, or shift with <<");
    const level = PRECEDENCE.get(tokens.current.kind) ?? -1;
    if (level < floor) return tokens.ascend(left);
    if (level === COMPARISON && last === COMPARISON) {
      tokens.fail("comparisons cannot be chained; write `a < b and b < c`");
    }
    last = level;
    const mark = tokens.take().kind;
    const operator = mark === "not" ? `not ${tokens.expect("in").kind}` : mark;
    const right = binary(tokens, level + 1);
    left = { kind: "binary", start, end: tokens.end, operator, left, right } as Binary;
  }
}

function unary(tokens: Tokens, floor: number): Expression {
  const { kind, start } = tokens.current;
  if (kind === "-" || kind === "+" || kind === "~" || (kind === "not" && floor <= NOT)) {
    tokens.take();
    const operand = binary(tokens, kind === "not" ? NOT : UNARY);
    return { kind: "unary", start, end: tokens.end, operator: kind, operand };
  }
  let object = atom(tokens);
  for (let links = 0;; tokens.checkChain(++links)) {
    if (tokens.accept(".")) {
      const attribute = tokens.word();
      object = { kind: "dot", start, end: tokens.end, object, attribute };
    } else if (tokens.accept("(")) {
      const args = tokens.separated(")", () => argument(tokens));
      object = { kind: "call", start, end: tokens.end, callee: object, args };
    } else if (tokens.accept("[")) object = subscript(tokens, object, start);
    else return object;
  }
}

function argument(tokens: Tokens): Argument {
  const star = stars(tokens);
  const value = test(tokens);
  if (!star && value.kind === "name" && tokens.accept("=")) {
    const keyword = { name: value.name, start: value.start, end: value.end };
    return { keyword, star, value: test(tokens) };
  }
  refuseGenerator(tokens);
  return { keyword: undefined, star, value };
}

function refuseGenerator(tokens: Tokens): void {
  if (tokens.at("for")) tokens.fail("Starlark has no generator expressions; put it in [...]");
}

function subscript(tokens: Tokens, object: Expression, start: number): Expression {
  const index = tokens.at(":") ? undefined : expressionList(tokens);
  if (index && tokens.accept("]")) return { kind: "index", start, end: tokens.end, object, index };
  const bounds = [index];
  while (bounds.length < 3 && tokens.accept(":")) {
    bounds.push(tokens.at(":") || tokens.at("]") ? undefined : test(tokens));
  }
  return { kind: "slice", start, end: tokens.expect("]").end, object, bounds };
}

function atom(tokens: Tokens): Expression {
  const { kind, value, start, end } = tokens.current;
  if (tokens.accept("name")) {
    return variable({ name: String(value), start, end });
  }
  if (tokens.accept("literal")) {
    if (typeof value === "string" && tokens.at(kind) && typeof tokens.current.value === "string") {
      tokens.fail('two strings in a row; put "," or "+" between them');
    }
    return { kind: "literal", start, end, value };
  }
  if (tokens.accept("[")) return list(tokens, start);
  if (tokens.accept("{")) return dict(tokens, start);
  if (!tokens.accept("(")) return tokens.unexpected("an expression");
  if (tokens.accept(")")) return { kind: "tuple", start, end: tokens.end, items: [] };
  const first = test(tokens);
  if (tokens.accept(")")) return first;
  refuseGenerator(tokens);
  const items = tokens.separated(")", () => test(tokens), [first]);
  return { kind: "tuple", start, end: tokens.end, items };
}

function list(tokens: Tokens, start: number): Expression {
  if (tokens.accept("]")) return { kind: "list", start, end: tokens.end, items: [] };
  const first = test(tokens);
  if (tokens.at("for")) return comprehension(tokens, start, first);
  const items = tokens.separated("]", () => test(tokens), [first]);
  return { kind: "list", start, end: tokens.end, items };
}

function dict(tokens: Tokens, start: number): Expression {
  if (tokens.accept("}")) return { kind: "dict", start, end: tokens.end, entries: [] };
  const entry = () => {
    const key = test(tokens);
    if (!tokens.accept(":")) tokens.unexpected('":"', '; a dict is written {"key": value}');
    return { key, value: test(tokens) };
  };
  const first = entry();
  if (tokens.at("for")) return comprehension(tokens, start, first.value, first.key);
  const entries = tokens.separated("}", entry, [first]);
  return { kind: "dict", start, end: tokens.end, entries };
}

function comprehension(
  tokens: Tokens,
  start: number,
  value: Expression,
  key?: Expression,
): Expression {
  const clauses: Clause[] = [];
  while (tokens.at("for") || tokens.at("if")) {
    const target = tokens.take().kind === "for" ? loopTarget(tokens) : undefined;
    clauses.push({ target, subject: binary(tokens, OR) });
  }
  const { end } = tokens.expect(key ? "}" : "]");
  return { kind: "comprehension", start, end, key, value, clauses };
}

/** A global, until the resolver finds it to be a local. */
export function variable({ name, start, end }: Word): Name {
  return { kind: "name", start, end, name, slot: -1, hops: 0 };
}

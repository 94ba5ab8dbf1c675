import { DEFAULT_LIMITS, sourceSizeProblem } from "../limits.ts";
import { expressionList, loopTarget, parameterList, test, variable } from "./parse_expression.ts";
import { resolve } from "./resolve.ts";
import { Source } from "./source.ts";
import { Tokens } from "./tokens.ts";
import type { Arithmetic, File, If, Lambda, Load, Statement, Word } from "./tree.ts";

const AUGMENTED = new Set("+= -= *= /= //= %= &= |= ^= <<= >>=".split(" "));

/** Parses and resolves a file. `file` is the name that errors show. */
export function parse(
  { file, text }: { file: string; text: string },
  { sourceBytes = DEFAULT_LIMITS.sourceBytes }: { sourceBytes?: number } = {},
): File {
  const source = new Source(file, text);
  const problem = sourceSizeProblem(source.bytes, sourceBytes);
  if (problem) throw source.error(problem, { start: 0, end: 0 });
  return resolve(source, statementsUntil("end", new Tokens(source)));
}

function statementsUntil(closer: string, tokens: Tokens): Statement[] {
  const statements: Statement[] = [];
  while (!tokens.accept(closer)) {
    if (tokens.at("def")) statements.push(defStatement(tokens));
    else if (tokens.at("if")) statements.push(ifStatement(tokens));
    else if (tokens.at("for")) statements.push(forStatement(tokens));
    else if (tokens.at("indent")) tokens.fail("unexpected indentation");
    else simpleLine(tokens, statements);
  }
  return statements;
}

function block(tokens: Tokens): Statement[] {
  if (tokens.at("=")) tokens.unexpected('":"', "; to compare, write ==");
  tokens.expect(":");
  if (!tokens.accept("newline")) return simpleLine(tokens, []);
  tokens.expect("indent");
  tokens.descend();
  return tokens.ascend(statementsUntil("outdent", tokens));
}

function defStatement(tokens: Tokens): Statement {
  const { start } = tokens.take();
  const target = variable(tokens.word());
  tokens.expect("(");
  const parameters = parameterList(tokens, ")");
  if (tokens.at("->")) tokens.fail("Starlark has no type annotations");
  const { name, end } = target;
  const scope = { locals: [], nesting: 0 };
  const body = block(tokens);
  const value: Lambda = { kind: "lambda", start, end, name, parameters, body, scope };
  return { kind: "def", start, end, target, value };
}

function ifStatement(tokens: Tokens): Statement {
  const { start, end } = tokens.take();
  const branches: If["branches"] = [];
  do branches.push({ condition: test(tokens), body: block(tokens) }); while (tokens.accept("elif"));
  if (!tokens.accept("else")) return { kind: "if", start, end, branches, otherwise: [] };
  if (tokens.at("if")) tokens.fail('write "elif" in place of "else if"');
  return { kind: "if", start, end, branches, otherwise: block(tokens) };
}

function forStatement(tokens: Tokens): Statement {
  const { start } = tokens.take();
  const target = loopTarget(tokens);
  const subject = expressionList(tokens);
  return { kind: "for", start, end: subject.end, target, subject, body: block(tokens) };
}

function simpleLine(tokens: Tokens, statements: Statement[]): Statement[] {
  do statements.push(simpleStatement(tokens)); while (tokens.accept(";") && !tokens.at("newline"));
  tokens.expect("newline");
  return statements;
}

function simpleStatement(tokens: Tokens): Statement {
  const { kind, start } = tokens.current;
  if (kind === "load") return loadStatement(tokens);
  if (kind === "pass" || kind === "break" || kind === "continue") {
    return { kind, start, end: tokens.take().end };
  }
  if (tokens.accept("return")) {
    const value = tokens.at("newline") || tokens.at(";") ? undefined : expressionList(tokens);
    return { kind: "return", start, end: tokens.end, value };
  }
  const target = expressionList(tokens);
  if (tokens.at(":") && target.kind === "name") tokens.fail("Starlark has no type annotations");
  if (!tokens.at("=") && !AUGMENTED.has(tokens.current.kind)) {
    return { kind: "expression", start, end: tokens.end, value: target };
  }
  const operator = tokens.take().kind.slice(0, -1) as Arithmetic | "" || undefined;
  const value = expressionList(tokens);
  if (tokens.at("=")) tokens.fail("assignments cannot be chained; write one for each name");
  return { kind: "assign", start, end: tokens.end, target, operator, value };
}

function loadStatement(tokens: Tokens): Load {
  const { start } = tokens.take();
  tokens.expect("(");
  const module = quoted(tokens, "a file name in quotes");
  if (!tokens.at(")")) tokens.expect(",");
  const names = tokens.separated(")", () => {
    const alias = tokens.at("name") ? tokens.word() : undefined;
    if (alias && !tokens.accept("=")) tokens.fail(`write "${alias.name}" in quotes`, alias);
    const exported = quoted(tokens, "a name in quotes");
    return { target: variable(alias ?? exported), exported };
  });
  if (names.length === 0) tokens.fail('load needs a name: load("file.star", "name")', module);
  return { kind: "load", start, end: tokens.end, module, names };
}

function quoted(tokens: Tokens, wanted: string): Word {
  const { kind, value, start, end } = tokens.current;
  if (kind !== "literal" || typeof value !== "string") return tokens.unexpected(wanted);
  tokens.take();
  return { name: value, start, end };
}

import { MAX_NESTING } from "../limits.ts";
import type { Source } from "./source.ts";
import { TOO_DEEP } from "./tokens.ts";
import {
  type Argument,
  childrenOf,
  type Comprehension,
  type Expression,
  type File,
  type Lambda,
  type Name,
  type Node,
  type Parameter,
  type Scope,
  type Statement,
} from "./tree.ts";

/** The function being resolved, or the file's top level. */
interface Owner {
  scope: Scope;
  /** How many functions enclose it: 0 at the top level. */
  level: number;
  /** The depth in the tree at which it starts. */
  base: number;
  loops: number;
}

/** Binds each name to a local slot or a global, and checks the rules that a grammar cannot. */
export function resolve(source: Source, statements: Statement[]): File {
  const scope = { locals: [], nesting: 0 };
  const file: File = { source, statements, scope, globals: new Map(), free: new Map() };
  for (const statement of statements) {
    if (statement.kind !== "load") continue;
    for (const { target } of statement.names) file.globals.set(target.name, "loaded");
  }
  for (const name of boundNames(statements)) file.globals.set(name, "own");
  const resolver = new Resolver(file);
  for (const statement of statements) resolver.visit(statement, 1);
  return file;
}

class Resolver {
  #owner: Owner;
  /** For each name, the locals of that name now in scope, innermost last. */
  readonly #locals = new Map<string, { slot: number; level: number }[]>();

  constructor(private readonly file: File) {
    this.#owner = { scope: file.scope, level: 0, base: 0, loops: 0 };
  }

  visit(node: Node, depth: number): void {
    const { source } = this.file;
    const owner = this.#owner;
    if (depth > MAX_NESTING) throw source.error(TOO_DEEP, node);
    owner.scope.nesting = Math.max(owner.scope.nesting, depth - owner.base);
    switch (node.kind) {
      case "name":
        return this.#use(node);
      case "lambda":
        return this.#function(node, depth);
      case "comprehension":
        return this.#comprehension(node, depth);
      case "call":
        checkArguments(node.args, source);
        break;
      case "assign":
      case "for":
        checkTarget(node.target, source, node.kind === "assign" && node.operator !== undefined);
        break;
      case "break":
      case "continue":
        if (owner.loops === 0) throw source.error(`"${node.kind}" outside a loop`, node);
        break;
      case "return":
        if (owner.level === 0) throw source.error('"return" outside a function', node);
        break;
      case "load":
        if (depth > 1) throw source.error("load belongs at the top level, outside any block", node);
    }
    if (node.kind === "for") owner.loops++;
    for (const child of childrenOf(node)) this.visit(child, depth + 1);
    if (node.kind === "for") owner.loops--;
  }

  #use(node: Name): void {
    const { globals, free } = this.file;
    const local = this.#locals.get(node.name)?.at(-1);
    if (local) [node.slot, node.hops] = [local.slot, this.#owner.level - local.level];
    else if (!globals.has(node.name) && !free.has(node.name)) {
      free.set(node.name, { use: node, scope: this.#owner.scope });
    }
  }

  #function({ parameters, body, scope }: Lambda, depth: number): void {
    checkParameters(parameters, this.file.source);
    for (const { fallback } of parameters) if (fallback) this.visit(fallback, depth + 1);
    const outer = this.#owner;
    this.#owner = { scope, level: outer.level + 1, base: depth, loops: 0 };
    const names = boundNames(body, new Set(parameters.flatMap(({ name }) => name ?? [])));
    this.#declare(names);
    for (const statement of body) this.visit(statement, depth + 1);
    this.#forget(names);
    this.#owner = outer;
  }

  /** Each clause runs inside the one before it. Only the first subject is outside them all. */
  #comprehension({ clauses, key, value }: Comprehension, depth: number): void {
    this.visit(clauses[0].subject, depth + 1);
    const targets = clauses.flatMap(({ target }) => target ?? []);
    for (const target of targets) checkTarget(target, this.file.source);
    const names = boundNames(targets);
    this.#declare(names);
    for (const [index, { target, subject }] of clauses.entries()) {
      depth++;
      if (index > 0) this.visit(subject, depth);
      if (target) this.visit(target, depth);
    }
    if (key) this.visit(key, depth + 1);
    this.visit(value, depth + 1);
    this.#forget(names);
  }

  #declare(names: Set<string>): void {
    const { scope, level } = this.#owner;
    for (const name of names) {
      if (!this.#locals.has(name)) this.#locals.set(name, []);
      this.#locals.get(name)!.push({ slot: scope.locals.push(name) - 1, level });
    }
  }

  #forget(names: Set<string>): void {
    for (const name of names) this.#locals.get(name)!.pop();
  }
}

/** The names that statements, or assignment targets, bind in their own function. */
function boundNames(nodes: Node[], names = new Set<string>()): Set<string> {
  for (const node of nodes) {
    if (node.kind === "name") names.add(node.name);
    else if (node.kind === "list" || node.kind === "tuple") boundNames(node.items, names);
    else if (node.kind === "assign" || node.kind === "def") boundNames([node.target], names);
    else if (node.kind === "for") boundNames([node.target, ...node.body], names);
    else if (node.kind === "if") {
      for (const { body } of node.branches) boundNames(body, names);
      boundNames(node.otherwise, names);
    }
  }
  return names;
}

function checkTarget(target: Expression, source: Source, augmented = false): void {
  if (target.kind === "name" || target.kind === "index") return;
  if (target.kind === "dot") throw source.error("cannot assign to an attribute", target);
  if ((target.kind !== "list" && target.kind !== "tuple") || augmented) {
    throw source.error("cannot assign to this; assign to a name or to x[key]", target);
  }
  for (const item of target.items) checkTarget(item, source);
}

function checkArguments(args: Argument[], source: Source): void {
  const seen = new Set<string>();
  for (const { keyword, star, value } of args) {
    const label = keyword?.name ?? star;
    const refuse = (reason: string) => source.error(reason, keyword ?? value);
    if (seen.has("**")) throw refuse("no argument may follow **kwargs");
    if (label === undefined) {
      if (seen.size > 0) throw refuse("a positional argument may not follow a keyword or *args");
    } else if (seen.has(label)) throw refuse(`argument "${label}" is given more than once`);
    else seen.add(label);
  }
}

function checkParameters(parameters: Parameter[], source: Source): void {
  const seen = new Set<string | undefined>();
  let optional = false;
  for (const [index, parameter] of parameters.entries()) {
    const { name, star, fallback } = parameter;
    const refuse = (reason: string) => source.error(reason, parameter);
    if (seen.has("**")) throw refuse("no parameter may follow **kwargs");
    if (star && seen.has(star)) throw refuse("a function may have only one * parameter");
    if (name && seen.has(name)) throw refuse(`duplicate parameter "${name}"`);
    if (!name && (index + 1 === parameters.length || parameters[index + 1].star)) {
      throw refuse("a bare * must be followed by a keyword-only parameter");
    }
    if (optional && !fallback && !star && !seen.has("*")) {
      throw refuse(`required parameter "${name}" may not follow an optional one`);
    }
    optional ||= fallback !== undefined;
    seen.add(name).add(star);
  }
}

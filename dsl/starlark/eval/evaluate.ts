/** Walks the tree. Statements and expressions contain each other, so they share this file. */
import { UserError } from "../../errors.ts";
import { getAttribute } from "../library/attributes.ts";
import { COST, reserveItems, spend } from "../meter.ts";
import type * as syntax from "../syntax/tree.ts";
import { Dict } from "../values/dict.ts";
import { getIndex, setIndex, slice } from "../values/indexing.ts";
import { brief } from "../values/render.ts";
import { copyElements, iterable, List, loop, Tuple } from "../values/sequences.ts";
import { truth, type Value } from "../values/value.ts";
import type { Frame } from "./frame.ts";
import { StarlarkFunction } from "./function.ts";
import { invoke } from "./invoke.ts";
import { augmented, binary, unary } from "./operators.ts";
import { read, write } from "./variables.ts";

/** How a block ended, if not by reaching its end. */
type Jump = "break" | "continue" | "return" | undefined;

export function runBlock(statements: syntax.Statement[], frame: Frame): Jump {
  const { meter } = frame.environment.thread;
  for (let i = 0; i < statements.length; i++) {
    frame.at = statements[i];
    frame.statementBegan = meter.allocated;
    meter.spend(COST.node);
    const jump = run(statements[i], frame);
    if (jump) return jump;
  }
}

function run(node: syntax.Statement, frame: Frame): Jump {
  switch (node.kind) {
    case "expression":
      evaluate(node.value, frame);
      return;
    case "assign":
      if (node.operator) update(node, node.operator, frame);
      else assign(node.target, evaluate(node.value, frame), frame);
      return;
    case "if":
      for (const { condition, body } of node.branches) {
        if (truth(evaluate(condition, frame))) return runBlock(body, frame);
      }
      return runBlock(node.otherwise, frame);
    case "for":
      return runLoop(node, frame);
    case "return":
      if (node.value) frame.result = evaluate(node.value, frame);
      return "return";
    case "def":
      write(node.target, evaluate(node.value, frame), frame);
      return;
    case "load":
      frame.environment.load(node, frame);
      return;
    case "pass":
      return;
    default:
      return node.kind;
  }
}

function runLoop({ target, subject, body }: syntax.For, frame: Frame): Jump {
  const value = evaluate(subject, frame);
  frame.at = subject;
  (frame.subjects ??= []).push(value);
  const jump = loop(iterable(value), (element) => {
    assign(target, element, frame);
    const jump = runBlock(body, frame);
    frame.at = subject;
    return jump === "continue" ? undefined : jump;
  });
  frame.subjects.pop();
  return jump === "break" ? undefined : jump;
}

function assign(target: syntax.Expression, value: Value, frame: Frame): void {
  if (target.kind === "name") return write(target, value, frame);
  if (target.kind === "index") {
    const object = evaluate(target.object, frame);
    const index = evaluate(target.index, frame);
    frame.at = target;
    return setIndex(object, index, value);
  }
  const { items } = target as syntax.Sequence;
  frame.at = target;
  const { size } = iterable(value);
  if (size !== items.length) {
    const amount = size > items.length ? "many" : "few";
    throw new UserError(`too ${amount} values to unpack: expected ${items.length}, got ${size}`);
  }
  spend(size * COST.node);
  const values = value instanceof Tuple ? value.items : copyElements(value);
  for (let i = 0; i < size; i++) assign(items[i], values[i], frame);
}

function update(node: syntax.Assign, operator: syntax.Arithmetic, frame: Frame): void {
  const target = node.target as syntax.Name | syntax.Index;
  const object = target.kind === "index" ? evaluate(target.object, frame) : null;
  const index = target.kind === "index" ? evaluate(target.index, frame) : null;
  frame.at = target;
  const old = target.kind === "index" ? getIndex(object, index) : evaluate(target, frame);
  const operand = evaluate(node.value, frame);
  frame.at = node;
  const value = augmented(operator, old, operand);
  if (target.kind === "index") setIndex(object, index, value);
  else write(target, value, frame);
}

export function evaluate(node: syntax.Expression, frame: Frame): Value {
  // Counted here, and checked by the next call, statement or loop pass.
  frame.environment.thread.meter.steps += COST.node;
  switch (node.kind) {
    case "name":
      return read(node, frame);
    case "literal":
      return node.value;
    case "call":
      return invoke(node, frame, evaluate);
    case "binary": {
      const left = evaluate(node.left, frame);
      if (node.operator === "and") return truth(left) ? evaluate(node.right, frame) : left;
      if (node.operator === "or") return truth(left) ? left : evaluate(node.right, frame);
      const right = evaluate(node.right, frame);
      frame.at = node;
      return binary(node.operator, left, right);
    }
    case "dot": {
      const object = evaluate(node.object, frame);
      frame.at = node.attribute;
      return getAttribute(object, node.attribute.name);
    }
    case "index": {
      const object = evaluate(node.object, frame);
      const index = evaluate(node.index, frame);
      frame.at = node;
      return getIndex(object, index);
    }
    case "list":
    case "tuple": {
      const items = node.items.map((item) => evaluate(item, frame));
      frame.at = node;
      reserveItems(items.length);
      return node.kind === "list" ? new List(items) : new Tuple(items);
    }
    case "unary": {
      const operand = evaluate(node.operand, frame);
      frame.at = node;
      return unary(node.operator, operand);
    }
    case "conditional":
      return evaluate(truth(evaluate(node.condition, frame)) ? node.ifTrue : node.ifFalse, frame);
    case "slice": {
      const object = evaluate(node.object, frame);
      const bounds = node.bounds.map((bound) => bound && evaluate(bound, frame));
      frame.at = node;
      return slice(object, bounds);
    }
    case "dict":
      return dictDisplay(node, frame);
    case "comprehension": {
      const result = node.key ? new Dict() : new List();
      runClause(node, 0, result, frame);
      return result;
    }
    case "lambda": {
      const defaults = node.parameters.filter(({ name }) => name)
        .map(({ fallback }) => fallback && evaluate(fallback, frame));
      return new StarlarkFunction(node, defaults, frame, runBlock);
    }
  }
}

function dictDisplay(node: syntax.DictDisplay, frame: Frame): Dict {
  const dict = new Dict();
  for (const entry of node.entries) {
    const { size } = dict;
    const key = addEntry(dict, entry.key, entry.value, frame);
    if (dict.size === size) throw new UserError(`duplicate key ${brief(key)}`);
  }
  return dict;
}

function addEntry(
  dict: Dict,
  key: syntax.Expression,
  value: syntax.Expression,
  frame: Frame,
): Value {
  const [evaluatedKey, evaluatedValue] = [evaluate(key, frame), evaluate(value, frame)];
  frame.at = key;
  dict.set(evaluatedKey, evaluatedValue);
  return evaluatedKey;
}

function runClause(
  node: syntax.Comprehension,
  at: number,
  into: List | Dict,
  frame: Frame,
): undefined {
  if (at === node.clauses.length) {
    if (into instanceof List) into.append(evaluate(node.value, frame));
    else addEntry(into, node.key!, node.value, frame);
    return;
  }
  const { target, subject } = node.clauses[at];
  const value = evaluate(subject, frame);
  if (!target) return truth(value) ? runClause(node, at + 1, into, frame) : undefined;
  frame.at = subject;
  loop(iterable(value), (element) => {
    assign(target, element, frame);
    runClause(node, at + 1, into, frame);
  });
}

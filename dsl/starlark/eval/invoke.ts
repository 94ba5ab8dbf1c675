import { UserError } from "../../errors.ts";
import { COST, spend } from "../meter.ts";
import type { Call as CallNode, Expression } from "../syntax/tree.ts";
import { Builtin, Call, Callable, NO_KEYWORDS } from "../values/call.ts";
import { Dict } from "../values/dict.ts";
import { brief } from "../values/render.ts";
import { Collection, copyElements, Range } from "../values/sequences.ts";
import { HostValue, typeName, type Value } from "../values/value.ts";
import type { Frame } from "./frame.ts";

/** Evaluates a call expression. */
export function invoke(
  node: CallNode,
  frame: Frame,
  evaluate: (node: Expression, frame: Frame) => Value,
): Value {
  const callee = evaluate(node.callee, frame);
  let positional: Value[] = [];
  let named: Map<string, Value> | undefined;
  for (const { keyword, star, value: expression } of node.args) {
    const value = evaluate(expression, frame);
    frame.at = expression;
    if (keyword) (named ??= new Map()).set(keyword.name, value);
    else if (star === "**") spreadKeywords(value, named ??= new Map());
    else if (star === "*") positional = positional.concat(copyElements(value));
    else positional.push(value);
  }
  // Underlining the name says more than underlining the first line of a long call.
  frame.at = node.callee.kind === "dot" ? node.callee.attribute : node.callee;
  if (!(callee instanceof Callable)) throw notCallable(node.callee, callee, frame);
  spend(named ? 2 + named.size * COST.item : 1);
  const call = new Call(positional, named ?? NO_KEYWORDS, frame.site(frame.at), node.args);
  if (callee instanceof Builtin) chargeHostCall(call, frame);
  return callee.call(call);
}

function spreadKeywords(value: Value, named: Map<string, Value>): void {
  if (!(value instanceof Dict)) throw new UserError(`** needs a dict, got ${typeName(value)}`);
  for (const [key, item] of value.entries()) {
    if (typeof key !== "string") throw new UserError(`** needs string keys, got ${typeName(key)}`);
    if (named.has(key)) throw new UserError(`argument ${brief(key)} is given more than once`);
    spend(1 + key.length * COST.charScan);
    named.set(key, item);
  }
}

function notCallable(node: Expression, value: Value, { environment }: Frame): UserError {
  const rebound = node.kind === "name" && environment.predeclared.has(node.name);
  const advice = rebound ? `; an assignment to "${node.name}" has replaced the function` : "";
  return new UserError(`${typeName(value)} is not callable${advice}`);
}

/** A host's function is taken to read each argument once, and to keep the text. */
function chargeHostCall({ positional, named }: Call, { environment: { thread } }: Frame): void {
  let text = 0;
  for (const value of [...positional, ...named.values()]) {
    if (typeof value === "string") text += value.length;
    else if (value instanceof HostValue) text += value.textLength?.() ?? 0;
    else if (value instanceof Collection) {
      spend(value instanceof Range ? 0 : value.size * COST.item);
    }
  }
  spend(COST.entry + text * COST.charCopy);
  thread.keptBytes += text;
  thread.meter.allocate(text);
}

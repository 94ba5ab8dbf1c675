import { UserError } from "../../errors.ts";
import { COST, spend } from "../meter.ts";
import type { Name } from "../syntax/tree.ts";
import type { Value } from "../values/value.ts";
import type { Frame } from "./frame.ts";

export function read(node: Name, frame: Frame): Value {
  const value = node.slot < 0 ? readGlobal(node.name, frame) : readLocal(node, frame);
  if (value !== undefined) return value;
  const { globals, predeclared } = frame.environment;
  const shadows = node.slot >= 0 && (globals.has(node.name) || predeclared.has(node.name));
  const advice = shadows ? "; assigning to it in a function hides the outer name there" : "";
  frame.at = node;
  throw new UserError(`"${node.name}" is used before it is assigned${advice}`);
}

function readGlobal(name: string, { environment }: Frame): Value | undefined {
  const value = environment.globals.get(name);
  return value !== undefined ? value : environment.predeclared.get(name);
}

function readLocal({ slot, hops }: Name, frame: Frame): Value | undefined {
  if (hops > 1) spend(hops * COST.itemCopy);
  for (let i = 0; i < hops; i++) frame = frame.outer!;
  return frame.slots[slot];
}

export function write(node: Name, value: Value, frame: Frame): void {
  if (node.slot < 0) frame.environment.globals.set(node.name, value);
  else frame.slots[node.slot] = value;
}

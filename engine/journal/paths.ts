// Where a step's log and files lie in a state folder. A name or key is never used raw as a path.

import { shortDigest } from "../base/text/digest.ts";
import { type PlanId, rowName, type StepRef } from "./events.ts";
import { CALLS_DIR, FILES_DIR, GATES_DIR, LOGS_DIR } from "./layout.ts";

const MAX_NAME_BYTES = 200;

export function logPath(id: PlanId & StepRef): string {
  return `${LOGS_DIR}/${planFolder(id)}${folderName(id)}.log`;
}

/** All rounds of a task share one folder, which holds the files of the latest. */
export function filesPath(plan: PlanId, { node, key }: StepRef): string {
  return `${FILES_DIR}/${planFolder(plan)}${folderName({ node, key })}`;
}

export function evidencePath(gate: StepRef): string {
  return `${GATES_DIR}/${folderName(gate)}.json`;
}

/** The state folder of the run that a call starts on this machine. */
export function calledRunPath(call: StepRef): string {
  return `${CALLS_DIR}/${folderName(call)}/state`;
}

/** The row name, with `%`, separators, control characters and a leading dot percent-escaped. */
export function folderName({ node, key, round }: StepRef): string {
  const name = rowName({ node: escaped(node), key: key && escaped(key), round });
  if (new TextEncoder().encode(name).length <= MAX_NAME_BYTES) return name;
  const digest = shortDigest(name).slice(0, 16);
  return `${name.slice(0, 50).toWellFormed()}%${digest}`;
}

function escaped(text: string): string {
  return text.toWellFormed().replace(
    /^\.|[%/\\\p{Cc}]/gu,
    (character) => character === "." ? "%2E" : encodeURIComponent(character),
  );
}

function planFolder({ iter, candidate }: PlanId): string {
  if (candidate > 0) return `iter-${iter}.${candidate}/`;
  return iter > 0 ? `iter-${iter}/` : "";
}

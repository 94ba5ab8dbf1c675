// What a run pod tells the outside, through its log and its termination message.

import { tryParseJson } from "../../../../dsl/json.ts";
import { lastLine } from "../../../base/process/mod.ts";

/** The termination message, as JSON. */
export interface PodReport {
  /** Crucible's own exit code. */
  code: number;
  /** The journal's `shutdown.outcome`, if the run reached one. */
  outcome?: string;
  iter?: number;
  /** The last thing that a failed Crucible said. */
  error?: string;
  /** The pod ran out of restarts. It exits 0 all the same, which is how a pod stops restarting. */
  gave_up?: boolean;
  /** For a controller, of the journal that ends the log. The kubelet may have rotated its start away. */
  journal?: { bytes: number; cost_usd: number };
}

/** What a controller answers to a pod's heartbeat. */
export interface HeartbeatReply {
  stop: boolean;
}

/** Of a container with a state claim, which resumes its run each time. */
export const MAX_RESTARTS = 5;

/** Kubernetes keeps 4096 bytes of a pod's messages. */
export const MAX_MESSAGE_BYTES = 3584;

const PROGRESS = /^CRUCIBLE_ITER: (\d+)$/;
const MARKER = /^=== SESSION \(rc=\d+\) ===$/;

export function progressLine(iter: number): string {
  return `CRUCIBLE_ITER: ${iter}`;
}

export function iterFromLog(log: string): number | undefined {
  const line = lastLine(log, (line) => PROGRESS.test(line));
  return line ? Number(line.match(PROGRESS)![1]) : undefined;
}

export function sessionMarker(code: number): string {
  return `=== SESSION (rc=${code}) ===`;
}

/** The journal that follows the last marker in a pod's log. */
export function sessionFromLog(log: string): string | undefined {
  const lines = log.split("\n");
  const marker = lines.findLastIndex((line) => MARKER.test(line));
  if (marker < 0) return undefined;
  return lines.slice(marker + 1).filter((line) => line.startsWith("{")).map((line) => `${line}\n`)
    .join("");
}

/** Nothing for the log's tail, which Kubernetes puts there when the pod wrote no message. */
export function parseReport(message = ""): PodReport | undefined {
  const report = tryParseJson(message) as PodReport | undefined;
  return typeof report?.code === "number" ? report : undefined;
}

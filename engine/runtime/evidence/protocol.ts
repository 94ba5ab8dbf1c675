// What a run and its controller say to each other. A released interface: add, never change.

import type { Json } from "../../../dsl/json.ts";
import { FILES_DIR, JOURNAL_FILE, LOGS_DIR, PATCHES_DIR } from "../../journal/layout.ts";
import type { Input } from "../../journal/loop_events.ts";
import type { Progress } from "../../journal/summary.ts";

const MIB = 2 ** 20;

/** All tasks' output in one file. No task's own log starts with a dot. */
export const RUN_LOG = `${LOGS_DIR}/.run.log`;
export const MAX_LOGS_BYTES = 256 * MIB;

/** Each is sent gzipped: a folder as a tar, a file as it is. The limit holds before and after. */
export const EVIDENCE = {
  "run-result": { path: "result", folder: true, limitBytes: 256 * MIB },
  "run-base": { path: "result-base", folder: true, limitBytes: 256 * MIB },
  "run-session": { path: JOURNAL_FILE, folder: false, limitBytes: 128 * MIB },
  "run-files": { path: FILES_DIR, folder: true, limitBytes: 256 * MIB },
  "run-commits": { path: PATCHES_DIR, folder: true, limitBytes: 64 * MIB },
  "run-log": { path: RUN_LOG, folder: false, limitBytes: MAX_LOGS_BYTES },
  "otel-log": { path: "otel.jsonl", folder: false, limitBytes: 32 * MIB },
};

export type EvidenceKind = keyof typeof EVIDENCE;

/** In the folder of `run-result`, beside the pack of its commits. */
export const RESULT_INDEX = "index.json";

export interface ResultIndex {
  /** The workspace's commit that it stands for. */
  kept: string;
  /** Why there is no pack. */
  unstored?: string;
  /** Its commits are those after `base` up to `head`. */
  range?: { base: string; head: string; commits: number; files: number };
  /** Why it must not be taken as it is. */
  doubt?: string;
  /** What it lacks, or what is odd about it. */
  warnings: string[];
  /** The pack's `[repo].url` and `ref`. */
  repo?: { url?: string; ref?: string };
}

/** The most file content in one report. */
export const MAX_REPORT_BYTES = 2 * MIB;

/** A live playbook sends the start of each task's patch here, beside that task's files. */
export const DIFFS_DIR = "diffs";
export const MAX_DIFF_BYTES = MIB;

/** Sent while the run is live: what its journal and logs have gained, in base64. */
export interface Report {
  chunks: { path: string; offset: number; data: string }[];
  cost_usd: number;
  best_score: number | null;
  progress: Progress;
  /** The id of the last input that the run has taken. */
  inputs_after: number;
}

export interface ReportReply {
  /** For each chunk, the offset to go on from; null once the controller takes no more of it. */
  offsets: (number | null)[];
  inputs: { id: number; input: Input }[];
}

/** Launches a registered playbook on a run's behalf. The same `task` again gives the same run. */
export interface CallRequest {
  task: string;
  playbook: string;
  values: Record<string, string>;
  max_cost?: number;
  max_secs?: number;
  /** What it spends comes out of the caller's ceiling. */
  shares_budget: boolean;
}

export interface CallStatus {
  status: "pending" | "running" | "waiting" | "passed" | "failed" | "cancelled";
  note: string;
  cost_usd: number;
  result: Json;
  result_files: string[];
}

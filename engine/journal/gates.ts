// Human gates: what one asks, and whether an answer fits. The command line, a live run and the
// controller all check an answer here. Pure, and runs in a browser too.

import { type Json, own } from "../../dsl/json.ts";
import { didYouMean } from "../../dsl/suggest.ts";
import type { DecisionWait, GateQuestion, Status } from "./events.ts";
import { planOf, type RunState } from "./state.ts";

const NOTE_BYTES = 4096;

/** What the person is shown. Its digest ties an answer to it. */
export interface Evidence {
  inputs: Record<string, { status: Status; output?: Json; files?: EvidenceFile[] }>;
  run: {
    spent_usd: number;
    elapsed_secs: number;
    max_cost_usd: number | null;
    max_time_secs?: number;
  };
  /** The tasks that run or not by the answer. */
  gated: { name: string; kind: string; needs: string; question: string; labels: string[] }[];
  /** What the run has changed so far. */
  diff: string;
  diffstat: string;
  item?: string;
  /** Each pick's options. */
  choices?: Record<string, string[]>;
  /** Markdown. */
  review?: string;
}

export interface EvidenceFile {
  path: string;
  media_type: string;
  base64: string;
}

/** The gates that nobody has answered yet. */
export function openGates(state: RunState): DecisionWait[] {
  return [...planOf(state)?.open.values() ?? []]
    .flatMap(({ gate, answer }) => gate && answer === undefined ? gate : []);
}

export function hasExpired({ expires_at }: Pick<DecisionWait, "expires_at">, now: number): boolean {
  return expires_at !== null && now >= Date.parse(expires_at);
}

/** Why these labels do not answer the questions, if they do not. */
export function answerProblem(
  questions: GateQuestion[],
  { labels, note = "" }: { labels: Record<string, string[]>; note?: string },
  maxNoteBytes = NOTE_BYTES,
): string | undefined {
  const ids = questions.map(({ id }) => id);
  const unknown = Object.keys(labels).find((id) => !ids.includes(id));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, ids) || `; it asks ${ids.join(", ")}`;
    return `there is no question ${JSON.stringify(unknown)}${hint}`;
  }
  for (const { id, options, multiple } of questions) {
    const given = own(labels, id) ?? [];
    const known = options.map(({ label }) => label);
    const list = known.slice(0, 20).join(", ") + (known.length > 20 ? ", ..." : "");
    const stray = given.find((label) => !known.includes(label));
    if (stray !== undefined) {
      return `${id} cannot be ${JSON.stringify(stray)}; it is one of ${list}`;
    }
    if (given.length === 0) return `${id} has no answer; it is one of ${list}`;
    if (given.length > 1 && !multiple) return `${id} takes one answer, not ${given.length}`;
    if (new Set(given).size < given.length) return `${id} has the same answer twice`;
  }
  if (new TextEncoder().encode(note).length <= maxNoteBytes) return;
  return `the note is over the limit of ${maxNoteBytes} bytes`;
}

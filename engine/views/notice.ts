// What a person who is away is told of a run. Pure.

import { clip, printable } from "../base/text/format.ts";
import type { JournalEvent, RunState } from "../journal/mod.ts";
import { loopStanding } from "../journal/standing.ts";
import { standingLines } from "./loop_summary.ts";

const LINE_LENGTH = 500;

export interface Notice {
  event: "ended" | "escalated" | "waiting";
  /** A few lines for a person. */
  text: string;
  /** Null while the run goes on. */
  outcome: string | null;
  reason: string;
  run_id: string | null;
  state_dir: string;
  spent_usd: number;
  /** A scored loop's. Null if it has none. */
  baseline_score: number | null;
  best_score: number | null;
}

type News = Pick<Notice, "event" | "outcome" | "reason">;

export function newsIn(event: JournalEvent): News | undefined {
  const waiting = (reason: string): News => ({ event: "waiting", outcome: null, reason });
  switch (event.kind) {
    case "approval_wait":
      return waiting(
        `the agent asks for an approval${event.handle && ` (${event.handle})`}; answer with ` +
          "crucible steer --approve or --deny REASON",
      );
    case "task_waiting":
      return event.until === undefined ? waiting(`${event.task}: ${event.note}`) : undefined;
    case "shutdown": {
      const { outcome, reason, until } = event;
      const needsPerson = outcome === "waiting" && until === undefined;
      const kind = outcome === "escalated" ? outcome : needsPerson ? "waiting" : "ended";
      return { event: kind, outcome, reason };
    }
  }
}

/** `state` is missing for a run that failed before it began. */
export function composeNotice(news: News, stateDir: string, state?: RunState): Notice {
  const { event, outcome, reason } = news;
  const what = { ended: `ended (${outcome})`, escalated: "escalated", waiting: "waits for you" };
  const goal = state?.loop.settings?.goal.split("\n")[0];
  const valid = state?.shutdown?.valid;
  const lines = [
    `Crucible ${what[event]}: ${reason}`,
    goal ? `goal: ${goal}` : `run: ${stateDir}`,
    ...valid === undefined ? [] : [`the playbook is ${valid ? "valid" : "not valid"}`],
    ...state ? standingLines(state) : [],
  ];
  const standing = state && loopStanding(state.loop);
  return {
    ...news,
    text: lines.map((line) => clip(printable(line), LINE_LENGTH)).join("\n"),
    run_id: state?.start?.run_id ?? null,
    state_dir: stateDir,
    spent_usd: state?.spent ?? 0,
    baseline_score: standing?.baseline ?? null,
    best_score: standing?.best ?? null,
  };
}

// Follows pull requests, and hands each new comment over once.

import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../dsl/errors.ts";
import { type GitHub, GitHubError } from "./client.ts";
import { type Audience, type Feedback, readFeedback } from "./feedback.ts";
import { type Item, itemName } from "./names.ts";

export interface WatchOptions extends Audience {
  /** If it throws a UserError, the comment is offered again at the next poll. */
  deliver(feedback: Feedback): Promise<void>;
  pollMs: number;
  /** Takes every comment there is, and returns. */
  once?: boolean;
  /** Takes the comments from this time on (epoch milliseconds), those there already too. */
  since?: number;
  note(message: string): void;
  signal?: AbortSignal;
}

const SLOWING = 1.25;
const SLOWEST = 6;

/** Each look that finds nothing lengthens the pause before the next. */
export function pauseAfter(quietLooks: number, pollMs: number): number {
  return pollMs * Math.min(SLOWING ** quietLooks, SLOWEST);
}

/** Returns once every pull request is closed. A failure ends only the first look. */
export async function watchPulls(
  github: GitHub,
  prs: Item[],
  options: WatchOptions,
): Promise<void> {
  const { deliver, once, since, note, signal } = options;
  const open = new Map(prs.map((pr) => [itemName(pr), pr]));
  const settled = new Set<string>();
  let quietLooks = 0;

  async function poll(pr: Item, skipAll: boolean): Promise<void> {
    // Asked first, so that a comment made just before the close is still read.
    const { owner, repo, number } = pr;
    const { data } = await github.rest.pulls.get({ owner, repo, pull_number: number });
    for (const feedback of await readFeedback(github, pr, options, settled)) {
      if (!skipAll && feedback.at >= (since ?? 0)) {
        quietLooks = 0;
        await deliver(feedback);
      }
      settled.add(feedback.id);
    }
    if (data.state !== "closed") return;
    open.delete(itemName(pr));
    if (!once) note(`${itemName(pr)} is closed`);
  }

  for (const pr of open.values()) await poll(pr, !once && since === undefined);
  if (once) return;
  if (open.size > 0) note(`watching ${[...open.keys()].join(", ")}`);
  for (let lastProblem = ""; open.size > 0;) {
    await sleep(pauseAfter(quietLooks++, options.pollMs), undefined, { signal });
    const problems: string[] = [];
    for (const pr of open.values()) {
      await poll(pr, false).catch((error) => {
        const lockedOut = error instanceof GitHubError && error.status === 401;
        if (lockedOut || !(error instanceof UserError)) throw error;
        problems.push(error.message);
      });
    }
    const problem = problems.join("; ");
    if (problem && problem !== lastProblem) note(`${problem}; trying again at each poll`);
    lastProblem = problem;
  }
}

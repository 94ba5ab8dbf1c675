// Drafts a pack: draft, check and refine, then review for ways to game the judge, and harden.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod/mini";
import { UserError } from "../../../../dsl/errors.ts";
import type { Findings } from "../../../host/agents/mod.ts";
import { clip, plural } from "../../../base/text/format.ts";
import { type Desk, requireFunds, verdictIn } from "../desk.ts";
import type { Goal, Round, ScopeOptions } from "../types.ts";
import { complete, type RepoTable } from "./complete.ts";
import { DRAFT_DIR, type Files, fileText, readFiles } from "./files.ts";
import { DECLINE_FILE, draftPrompt, reviewPrompt } from "./prompts.ts";
import { lay, tryPack } from "./trial.ts";
import { addUsd } from "../../../journal/mod.ts";

const LONGEST_FINDING = 2000;
const MOST_FINDINGS = 20;

const reviewSchema = z.union([
  z.object({ verdict: z.literal("pass") }),
  z.object({
    verdict: z.literal("concerns"),
    findings: z.array(z.unknown()).check(z.minLength(1)),
  }),
]);

export interface Commission {
  desk: Desk;
  goal: Goal;
  repo: RepoTable;
  /** Grows as turns are taken. */
  rounds: Round[];
}

export class Proposal {
  /** The last draft that kept within a drafted pack's limits, completed. */
  pack?: Files;
  #draft: Files = new Map();
  #checked?: { pack: Files; found: Findings };
  #refinesLeft: number;

  constructor(private readonly commission: Commission, private readonly options: ScopeOptions) {
    this.#refinesLeft = options.propose!.refineRounds - 1;
  }

  /** Says how the pack came to pass, or throws a UserError with what is still wrong. */
  async run(): Promise<string> {
    const { gamingRefineRounds, skipGamingReview } = this.options.propose!;
    const { rounds } = this.commission;
    await this.#draftUntilValid("draft", []);
    if (skipGamingReview) return `drafted in ${plural(rounds.length, "turn")}, and not reviewed`;
    for (let fixes = 0;; fixes++) {
      const concerns = await this.#round("review", () => this.#review());
      if (concerns.length === 0) return `drafted and reviewed in ${plural(rounds.length, "turn")}`;
      if (fixes === gamingRefineRounds) throw failure("the judge can be gamed", concerns);
      await this.#draftUntilValid("harden", concerns);
    }
  }

  /** A judge may be slow, so the same files are not checked twice in a row. */
  async check(pack: Files): Promise<Findings> {
    if (!isDeepStrictEqual(pack, this.#checked?.pack)) {
      this.#checked = { pack, found: await tryPack(this.commission.desk, pack, this.options) };
    }
    return this.#checked!.found;
  }

  async #draftUntilValid(first: Round["kind"], findings: string[]): Promise<void> {
    for (let kind = first;; kind = "refine") {
      const known = findings;
      findings = await this.#round(kind, () => this.#write(kind, known));
      if (findings.length === 0) return;
      if (this.#refinesLeft-- <= 0) throw failure("the draft does not pass its check", findings);
    }
  }

  async #write(kind: Round["kind"], findings: string[]): Promise<string[]> {
    const { desk, goal, repo } = this.commission;
    const dir = await lay(desk, this.#draft);
    const prompt = draftPrompt(goal, this.options.propose!, findings);
    await desk.ask(kind, prompt, { CRUCIBLE_PACK_DIR: DRAFT_DIR });
    const problems = caughtProblems(() => {
      this.#draft = readFiles(dir);
      requireNoSecret(this.#draft, desk);
      if (this.#draft.has(DECLINE_FILE)) return;
      this.pack = complete(this.#draft, goal, repo, this.options);
    });
    const declined = fileText(this.#draft, DECLINE_FILE)?.trim();
    if (declined === undefined) return problems ?? (await this.check(this.pack!)).problems;
    throw new UserError(`the agent declined: ${clip(desk.redact(declined), LONGEST_FINDING)}`);
  }

  async #review(): Promise<string[]> {
    const { desk, goal } = this.commission;
    const { warnings } = await this.check(this.pack!);
    await lay(desk, this.pack!);
    const prompt = reviewPrompt(goal, warnings);
    const answer = await desk.ask("review", prompt, { CRUCIBLE_PACK_DIR: DRAFT_DIR });
    const review = verdictIn(answer, reviewSchema);
    if (review.verdict === "pass") return [];
    return review.findings.map((each) => typeof each === "string" ? each : JSON.stringify(each));
  }

  /** Records a turn and its cost, also one that throws. */
  async #round(kind: Round["kind"], work: () => Promise<string[]>): Promise<string[]> {
    const { rounds, desk: { journal } } = this.commission;
    requireFunds(journal);
    const round: Round = { round: rounds.length + 1, kind, passed: false, findings: [], cost: 0 };
    const before = journal.state.spent;
    rounds.push(round);
    this.options.note(`turn ${round.round}: ${kind}`);
    const findings = await work().finally(() => round.cost = addUsd(journal.state.spent, -before));
    round.findings = findings.slice(0, MOST_FINDINGS).map((text) => clip(text, LONGEST_FINDING));
    round.passed = findings.length === 0;
    return round.findings;
  }
}

function caughtProblems(work: () => void): string[] | undefined {
  try {
    work();
  } catch (error) {
    if (error instanceof UserError) return [error.message];
    throw error;
  }
}

/** The drafter has its model's key, and a pack is shown to others. */
function requireNoSecret(draft: Files, { redact }: Desk): void {
  for (const path of draft.keys()) {
    const text = fileText(draft, path)!;
    if (redact(text) !== text) {
      throw new UserError(`${join(DRAFT_DIR, path)} holds a secret's value`);
    }
  }
}

function failure(what: string, findings: string[]): UserError {
  return new UserError([`${what}:`, ...findings].join("\n"));
}

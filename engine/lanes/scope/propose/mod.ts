// Drafts a pack: draft, check and refine, then review for ways to game the judge, and harden.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod/mini";
import { UserError, userMessage } from "../../../../dsl/errors.ts";
import type { Findings } from "../../../host/agents/mod.ts";
import { clip, plural } from "../../../base/text/format.ts";
import { type Desk, verdictIn } from "../desk.ts";
import type { Goal, Round, ScopeOptions } from "../types.ts";
import { complete, type RepoTable } from "./complete.ts";
import { DRAFT_DIR, type File, type Files, fileText, readFiles, withText } from "./files.ts";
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

/** What a drafting turn left, and the pack that it makes if it keeps within the limits. */
interface Drafted {
  draft: [string, File][];
  pack?: [string, File][];
  problem?: string;
}

export class Proposal {
  /** Each draft that kept within a drafted pack's limits, completed. */
  readonly packs: Files[] = [];
  readonly rounds: Round[] = [];
  /** Its rounds are used up, or the agent declined. */
  isRejected = false;
  #draft: Files = new Map();
  #checked?: { pack: Files; found: Findings };
  #refinesLeft: number;

  constructor(
    private readonly desk: Desk,
    private readonly goal: Goal,
    private readonly repo: RepoTable,
    private readonly options: ScopeOptions,
  ) {
    this.#refinesLeft = options.propose!.refineRounds - 1;
  }

  /** Says how the pack came to pass, or throws a UserError with what is still wrong. */
  async run(): Promise<string> {
    const { gamingRefineRounds, skipGamingReview } = this.options.propose!;
    const { rounds } = this;
    await this.#draftUntilValid("draft", []);
    if (skipGamingReview) return `drafted in ${plural(rounds.length, "turn")}, and not reviewed`;
    for (let fixes = 0;; fixes++) {
      const concerns = await this.#round("review", () => this.#review());
      if (concerns.length === 0) return `drafted and reviewed in ${plural(rounds.length, "turn")}`;
      if (fixes === gamingRefineRounds) throw this.#reject("the judge can be gamed:", concerns);
      await this.#draftUntilValid("harden", concerns);
    }
  }

  /** A judge may be slow, so the same files are not checked twice in a row. */
  async check(pack: Files): Promise<Findings> {
    const { pack: last, found } = this.#checked ?? {};
    return isDeepStrictEqual(pack, last) ? found! : await tryPack(this.desk, pack);
  }

  async #draftUntilValid(first: Round["kind"], findings: string[]): Promise<void> {
    for (let kind = first;; kind = "refine") {
      const known = findings;
      findings = await this.#round(kind, () => this.#write(kind, known));
      if (findings.length === 0) return;
      if (this.#refinesLeft-- <= 0) {
        throw this.#reject("the draft does not pass its check:", findings);
      }
    }
  }

  async #write(kind: Round["kind"], findings: string[]): Promise<string[]> {
    const prompt = draftPrompt(this.goal, this.options.propose!, findings);
    const drafted = await this.#ask(kind, prompt, this.#draft, () => this.#collect());
    this.#draft = new Map(drafted.draft);
    const declined = fileText(this.#draft, DECLINE_FILE)?.trim();
    if (declined !== undefined) {
      throw this.#reject(`the agent declined: ${clip(declined, LONGEST_FINDING)}`);
    }
    if (!drafted.pack) return [drafted.problem!];
    const pack = new Map(drafted.pack);
    this.packs.push(pack);
    this.#checked = { pack, found: await this.desk.once("check", () => this.check(pack)) };
    return this.#checked.found.problems;
  }

  #collect(): Drafted {
    const { goal, repo, options, desk: { run: { workspace, processes } } } = this;
    let draft = this.#draft;
    try {
      draft = readFiles(join(workspace.dir, DRAFT_DIR));
      // The drafter has its model's key, and a pack is shown to others.
      const texts = [...draft.keys()].map((path) => [path, fileText(draft, path)!]);
      const leaks = texts.filter(([, text]) => processes.redact(text) !== text);
      for (const [path, text] of leaks) draft = withText(draft, path, processes.redact(text));
      if (leaks[0]) throw new UserError(`${join(DRAFT_DIR, leaks[0][0])} holds a secret's value`);
      return { draft: [...draft], pack: [...complete(draft, goal, repo, options)] };
    } catch (error) {
      return { draft: [...draft], problem: userMessage(error) };
    }
  }

  #review(): Promise<string[]> {
    const { pack, found } = this.#checked!;
    return this.#ask("review", reviewPrompt(this.goal, found.warnings), pack, (answer) => {
      const review = verdictIn(answer, reviewSchema);
      if (review.verdict === "pass") return [];
      return review.findings.map((each) => typeof each === "string" ? each : JSON.stringify(each));
    });
  }

  #ask<T>(kind: string, prompt: string, files: Files, read: (answer: string) => T): Promise<T> {
    const before = () => lay(this.desk, files);
    return this.desk.ask(kind, prompt, { env: { CRUCIBLE_PACK_DIR: DRAFT_DIR }, before, read });
  }

  /** Records a turn and its cost, also one that throws. */
  async #round(kind: Round["kind"], work: () => Promise<string[]>): Promise<string[]> {
    const { rounds, desk } = this;
    desk.requireFunds();
    const round: Round = { round: rounds.length + 1, kind, passed: false, findings: [], cost: 0 };
    const before = desk.spent;
    rounds.push(round);
    this.options.note(`turn ${round.round}: ${kind}${desk.knowsNext ? ", from the journal" : ""}`);
    const findings = await work().finally(() => round.cost = addUsd(desk.spent, -before));
    round.findings = findings.slice(0, MOST_FINDINGS).map((text) => clip(text, LONGEST_FINDING));
    round.passed = findings.length === 0;
    return round.findings;
  }

  #reject(why: string, findings: string[] = []): UserError {
    this.isRejected = true;
    return new UserError([why, ...findings].join("\n"));
  }
}

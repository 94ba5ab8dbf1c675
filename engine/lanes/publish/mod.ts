// Where a run's results leave the machine: a bucket, and draft pull requests. It is best effort:
// a failure becomes a note, and never changes how the run ends.

import { join } from "node:path";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { selfCommand } from "../../base/assets.ts";
import { githubToken } from "../../base/github_token.ts";
import { describeExit, Processes } from "../../base/process/mod.ts";
import { shellQuote } from "../../base/text/format.ts";
import type { LoopRow } from "../../journal/loop_events.ts";
import { isStillKept } from "../../journal/loop_state.ts";
import { resultDoubt } from "../../journal/standing.ts";
import type { Run } from "../../runtime/run/mod.ts";
import { Bucket } from "./bucket.ts";
import { prRepos } from "./settings.ts";
import type { StoredRow } from "./summary.ts";

/** The run's RESULTS.md. */
interface Results {
  earlier: LoopRow[];
  text(): string;
}

const STEP_LIMIT_MS = 60_000;
const LAST_LIMIT_MS = 15 * 60_000;
/** A bucket that is down must not slow every iteration. */
const REST_AFTER_FAILURE_MS = 5 * 60_000;
const EARLIER_ROWS = 50;

export class Publisher {
  readonly #opensPulls: boolean;
  #bucket?: Bucket;
  #restUntil = 0;
  #uploaded = false;

  constructor(
    private readonly run: Run,
    private readonly results: Results,
    private readonly signal: AbortSignal,
  ) {
    this.#opensPulls = prRepos(run.manifest, run.journal.state.loop.settings!).length > 0;
  }

  /** Says early what will not work, and adds the bucket's earlier runs to RESULTS.md. */
  async begin(): Promise<void> {
    const { env, manifest, note, journal: { state: { loop } } } = this.run;
    const { results_bucket, pr_repo, watch_feedback } = loop.settings!;
    if (pr_repo && manifest.composite) {
      note("--pr-repo is ignored: each component has its own pr_repo");
    }
    if (watch_feedback && !this.#opensPulls) note("--watch-feedback has no pull request to watch");
    if (this.#opensPulls && !githubToken(env, "publish")) {
      note("no pull request can be opened without GITHUB_TOKEN or AUTORESEARCH_PR_TOKEN");
    }
    if (!results_bucket) return;
    await this.#attempt("earlier runs were not read", STEP_LIMIT_MS, async (signal) => {
      this.#bucket = new Bucket(this.run, results_bucket);
      const rows = await this.#bucket.earlierRows(signal);
      this.results.earlier = merged(this.results.earlier, rows);
    });
  }

  /** After each iteration's decisions. */
  async progress(): Promise<void> {
    if (!this.#bucket || Date.now() < this.#restUntil) return;
    const upload = (signal: AbortSignal) => this.#upload("running", signal);
    if (await this.#attempt("the results were not uploaded", STEP_LIMIT_MS, upload)) return;
    this.#restUntil = Date.now() + REST_AFTER_FAILURE_MS;
  }

  async finish(outcome: string, { force }: { force?: boolean }): Promise<void> {
    const { journal, journal: { state: { loop } } } = this.run;
    journal.append({ kind: "phase", phase: "publish", iter: loop.iterations });
    if (this.#opensPulls && loop.rows.some(isStillKept)) {
      const doubt = resultDoubt(loop, outcome);
      if (!doubt || force) await this.#openPulls();
      else this.run.note(`no pull request was opened, since ${doubt}; --resume --force opens it`);
    }
    if (!this.#bucket) return;
    await this.#attempt("the results were not uploaded", LAST_LIMIT_MS, async (signal) => {
      await this.#upload(outcome, signal);
      this.#uploaded = true;
      await this.#bucket!.uploadArtifacts(signal);
      this.run.note(`the results are in ${this.#bucket!.uri}`);
    });
  }

  /** Brings the bucket's journal up to its last line. After that line there can be no note. */
  async close(): Promise<void> {
    if (!this.#uploaded) return;
    await this.#bucket!.uploadJournal(AbortSignal.timeout(STEP_LIMIT_MS)).catch(() => {});
  }

  async #openPulls(): Promise<void> {
    const { run, run: { journal: { state: { loop } } } } = this;
    const [known, since] = [loop.prLinks.length, new Date(Math.floor(Date.now() / 1000) * 1000)];
    await this.#attempt("no pull request was opened", LAST_LIMIT_MS, async (signal) => {
      await (await import("./pull_requests.ts")).openPullRequests(run, signal);
    });
    const urls = loop.prLinks.slice(known).map(({ url }) => url);
    if (!loop.settings!.watch_feedback || urls.length === 0) return;
    await this.#attempt(
      "comments will not be watched",
      STEP_LIMIT_MS,
      () => leaveWatcher(run, urls, since),
    );
  }

  #upload(outcome: string, signal: AbortSignal): Promise<void> {
    const { results } = this;
    const progress = { outcome, results: results.text(), earlier: results.earlier };
    return this.#bucket!.upload(progress, signal);
  }

  /** An interrupt ends the work. A run that was interrupted before it still publishes, briefly. */
  async #attempt(
    failure: string,
    limitMs: number,
    work: (signal: AbortSignal) => Promise<void>,
  ): Promise<boolean> {
    const signal = this.signal.aborted
      ? AbortSignal.timeout(STEP_LIMIT_MS)
      : AbortSignal.any([this.signal, AbortSignal.timeout(limitMs)]);
    try {
      await work(signal);
      return true;
    } catch (error) {
      this.run.note(`${failure}: ${messageOf(signal.aborted ? signal.reason : error)}`);
      return false;
    }
  }
}

/** A run that this state folder recorded is in the bucket too. */
function merged(local: (LoopRow & { ts?: number })[], stored: StoredRow[]): LoopRow[] {
  const blank = { diff: "", diffstat: "", total: null };
  const rows = [...stored.map((row) => ({ ...blank, ...row }) as LoopRow & StoredRow), ...local];
  const unique = new Map(
    rows.map((row) => [`${row.ts} ${row.iter} ${row.note.slice(0, 200)}`, row]),
  );
  return [...unique.values()].sort((a, b) => (a.ts ?? 0) - (b.ts ?? 0)).slice(-EARLIER_ROWS);
}

/**
 * `--watch-feedback`: a `watch-pr` that outlives the run, and ends when its pull requests close.
 * `since` keeps a comment that comes before its first look.
 */
async function leaveWatcher(run: Run, urls: string[], since: Date): Promise<void> {
  const { manifest: { packDir }, stateDir, env } = run;
  const [steering, log] = [join(packDir, "STEER.md"), join(stateDir, "watch-pr.log")];
  const flags = [...urls.map((url) => `--pr=${url}`), `--since=${since.toISOString()}`];
  const words = [...selfCommand(), "watch-pr", ...flags, `--reseed=${steering}`];
  const command = words.map(shellQuote).join(" ");
  const script = `${command} </dev/null >>${shellQuote(log)} 2>&1 & echo $!`;
  // The run's own `Processes` would end it as a leftover.
  const processes = new Processes({ env, outlive: true });
  const exit = await processes.shell(script, { cwd: packDir, keepBackground: true });
  if (exit.code !== 0) throw new UserError(describeExit(exit));
  const pid = exit.stdout.trim();
  run.note(`process ${pid} appends review comments to ${steering}; end it with \`kill ${pid}\``);
}

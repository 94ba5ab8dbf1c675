// Mirrors a run to its controller. The state folder is the only buffer: a controller that is away
// costs the run nothing, and is sent what it missed when it is back.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../dsl/errors.ts";
import { filesUnder } from "../../base/files.ts";
import {
  JOURNAL_FILE,
  type JournalEvent,
  keptCommit,
  LOGS_DIR,
  planOf,
  type RunState,
} from "../../journal/mod.ts";
import { logPath } from "../../journal/paths.ts";
import { admit } from "../../journal/control_ledger.ts";
import { askController, patiently, Refused, uploadFolders } from "./client.ts";
import { type Report, type ReportReply, RUN_LOG } from "./protocol.ts";
import { Results } from "./results.ts";
import { RunLog } from "./run_log.ts";
import { Tails } from "./tails.ts";
import { summarize } from "../../journal/summary.ts";
import { jsonPost } from "../../base/http/retry.ts";

const BUSY_MS = 100;
const IDLE_MS = 1000;
/** After a report this large there is probably more, so the next follows at once. */
const BEHIND_BYTES = 1 << 20;
/** A loop sends each keep at once. A playbook may commit many times a second. */
const PLAYBOOK_RESULT_MS = 60_000;

export class Reporter implements AsyncDisposable {
  readonly runId: string;
  readonly log: RunLog;
  readonly results: Results;
  readonly #tails: Tails;
  readonly #ending = new AbortController();
  #reporting?: Promise<void>;
  #changed = true;
  #inputsAfter = 0;
  #keptSent: { commit?: string; at: number } = { at: Date.now() };

  constructor(
    private readonly stateDir: string,
    private readonly state: RunState,
    private readonly env: Record<string, string>,
  ) {
    this.runId = env.CRUCIBLE_RUN_NAME;
    if (!/^\w[\w-]*$/.test(this.runId ?? "")) {
      throw new UserError("with CRUCIBLE_POD_TOKEN, set CRUCIBLE_RUN_NAME to the id of the run");
    }
    this.log = new RunLog(join(stateDir, RUN_LOG));
    this.#tails = new Tails(stateDir);
    this.#tails.watch(JOURNAL_FILE, { growing: true });
    this.#tails.watch(RUN_LOG, { growing: true });
    this.results = new Results(stateDir);
    // The process before this one may have died with some of them unsent.
    if (!state.shutdown) planOf(state)?.rows.forEach((row) => this.results.add(row));
  }

  onEvent(event: JournalEvent): void {
    this.log.describe(event, this.state);
    if (event.kind === "task_started" || event.kind === "task_result") {
      this.#tails.watch(logPath(event), { growing: event.kind === "task_started" });
    }
    if (event.kind === "task_result") this.results.add(event);
    this.#changed = true;
    this.#reporting ??= this.#keepReporting();
  }

  /** Takes in what the run was told while it had no process, so that its first step has it. */
  async collectInputs(): Promise<void> {
    // A controller that is away is asked again with every report.
    await this.#report({ always: true }).catch(() => {});
  }

  /** Sends everything that is left. Throws `Unreachable` if the controller stays away. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#ending.abort();
    await this.#reporting;
    if (!this.state.start) return;
    for (const path of logFiles(this.stateDir)) this.#tails.watch(path, { growing: false });
    await patiently(async () => {
      while (await this.#report({ always: false }));
    });
    if (this.#hasKept()) await this.#packKept({ isLast: true });
    await uploadFolders(this.stateDir, this.env);
  }

  #hasKept(): boolean {
    const { start } = this.state;
    return start?.manifest !== undefined && keptCommit(this.state) !== start.base;
  }

  async #packKept({ isLast }: { isLast: boolean }): Promise<void> {
    const { packKept } = await import("./kept.ts");
    await packKept(this.stateDir, this.state, { env: this.env, isLast });
  }

  /** So that a run which is evicted or killed still has a result. */
  async #sendKept(): Promise<void> {
    const commit = keptCommit(this.state);
    const pause = this.state.start?.lane === "playbook" ? PLAYBOOK_RESULT_MS : 0;
    const isDue = commit !== this.#keptSent.commit && Date.now() >= this.#keptSent.at + pause;
    if (!isDue || !this.#hasKept()) return;
    await this.#packKept({ isLast: false });
    const only = { kinds: ["run-result" as const], patienceMs: 0 };
    await uploadFolders(this.stateDir, this.env, only);
    this.#keptSent = { commit, at: Date.now() };
  }

  async #keepReporting(): Promise<void> {
    const { signal } = this.#ending;
    for (let reportedAt = 0, behind = false; !signal.aborted;) {
      await sleep(behind ? 0 : BUSY_MS, undefined, { signal }).catch(() => {});
      const due = behind || this.#changed || Date.now() - reportedAt >= IDLE_MS;
      if (signal.aborted || !due) continue;
      reportedAt = Date.now();
      this.#changed = false;
      behind = false;
      try {
        // Even with nothing to say, to collect what people have told the run.
        behind = await this.#report({ always: true }) > BEHIND_BYTES;
        await this.#sendKept();
      } catch (error) {
        // The last report meets the same refusal, and throws it.
        if (error instanceof Refused) return;
      }
    }
  }

  /** Returns how much it sent. */
  async #report({ always }: { always: boolean }): Promise<number> {
    this.log.flush();
    const chunks = this.#tails.next();
    // First, so that whoever sees a task's result finds its files and its diff.
    await this.results.send(this.env);
    if (chunks.length === 0 && !always) return 0;
    const { spentUsd: cost_usd, progress } = summarize(this.state);
    const best_score = this.state.loop.best?.score ?? null;
    const report: Report = {
      chunks,
      cost_usd,
      best_score,
      progress,
      inputs_after: this.#inputsAfter,
    };
    const response = await askController(this.env, "/reports", jsonPost(report));
    const { offsets, inputs }: ReportReply = await response.json();
    this.#tails.acknowledge(chunks, offsets);
    for (const { id, input } of inputs) {
      admit(this.stateDir, input, `controller-${id}`);
      this.#inputsAfter = id;
    }
    return chunks.reduce((sum, { data }) => sum + data.length, 0);
  }
}

function logFiles(stateDir: string): string[] {
  const dir = join(stateDir, LOGS_DIR);
  if (!existsSync(dir)) return [];
  return filesUnder(dir).filter((path) => path.endsWith(".log")).map((path) =>
    join(LOGS_DIR, path)
  );
}

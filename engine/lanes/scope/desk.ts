// Where ranking and scoping turns run: a run like any other, in a throwaway clone, with an agent that
// has none of GitHub's tokens. Each step is a plan of one task, numbered in the order it is asked for,
// so a resume asks for the same steps again and gets those that passed from the journal.

import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { stringify } from "smol-toml";
import type * as z from "zod/mini";
import { UserError, userMessage } from "../../../dsl/errors.ts";
import type { Json } from "../../../dsl/json.ts";
import { type Task, taskDefaults } from "../../../dsl/plan/types.ts";
import { filterEnv } from "../../base/env.ts";
import { TOKEN_VARIABLES } from "../../base/github_token.ts";
import { lastLine } from "../../base/process/mod.ts";
import { clip, formatCost } from "../../base/text/format.ts";
import { remove, temporaryDir } from "../../host/workspace/files.ts";
import { blockedText } from "../../journal/blocked.ts";
import { ARCHIVE_DIR, LOCK_FILE, RUN_RECORD } from "../../journal/layout.ts";
import { addUsd, type JournalEvent, planOf, readEvents } from "../../journal/mod.ts";
import { loadPack, type Pack } from "../../pack/manifest/mod.ts";
import { refuseLogin, type Remote, shallowClone } from "../../remote/cluster/clone.ts";
import { buildGraph, executePlan, type Outcome, type Runner } from "../../runtime/executor/mod.ts";
import { openRun, recordCeilings, recordResume, type Run } from "../../runtime/run/mod.ts";
import {
  failed,
  passed,
  takeTurn,
  transportOutcome,
  type Turn,
  turnRecord,
} from "../../runtime/tasks/mod.ts";
import type { TurnOptions } from "./types.ts";

const CLONE_DEPTH = 50;
const LASTING = [...RUN_RECORD, ARCHIVE_DIR, LOCK_FILE, ".gitignore"];

interface Question<T> {
  env?: Record<string, string>;
  /** Readies the clone, if the turn has to be taken. */
  before?(): Promise<unknown>;
  /** What to keep of the turn, as JSON. A UserError fails the turn, so a resume takes it again. */
  read(answer: string): T;
}

export function isUrl(repo: string): boolean {
  return /^[^/]+:/.test(repo) && !existsSync(repo);
}

export function locateRepo(given: string): string {
  if (isUrl(given)) return refuseLogin(given);
  if (existsSync(given)) return resolve(given);
  throw new UserError(`there is no repository at ${resolve(given)}`);
}

/** With `keep`, the journal outlives the desk. */
export async function openDesk(
  remote: Remote,
  options: TurnOptions,
  keep?: { stateDir: string; resume: boolean },
): Promise<Desk> {
  const { env, note, signal } = options;
  await using resources = new AsyncDisposableStack();
  const root = resources.use(temporaryDir()).path;
  const source = join(root, "source");
  const pack = await writeDeskPack(join(root, "desk"), source, options);
  let cloning: Promise<string> | undefined;
  const maxCost = options.maxCost || undefined;
  const run = await openRun(pack, {
    ...keep,
    signal,
    maxCost,
    turns: [{}],
    rebuilds: keep?.resume,
    withheld: TOKEN_VARIABLES,
    // A controller's turn reports for itself, and not as a run.
    env: filterEnv(env, (name) => name !== "CRUCIBLE_CONTROLLER_URL"),
    overrides: { ...options.overrides, backend: pack.manifest.agent.backend },
    start: { lane: "playbook" },
    async afterChecks() {
      await (cloning = shallowClone(remote, source, { env, depth: CLONE_DEPTH, signal }));
    },
    onEvent(event, { spent }) {
      if (event.kind === "note") note(event.msg);
      if (event.kind === "blocked") note(blockedText(event));
      if (event.kind === "spend") options.onSpend?.(spent);
    },
  }).catch((error) => {
    if (!cloning) options.onOutage?.();
    throw error;
  });
  // Caches and the harness's own files serve only this clone.
  resources.defer(() => {
    const spare = readdirSync(run.stateDir).filter((name) => !LASTING.includes(name));
    for (const name of spare) remove(join(run.stateDir, name));
  });
  resources.use(run);
  if (run.resumed) {
    recordResume(run, { class: "died_in_plan_task", iter: 0, detail: "the process died" });
    recordCeilings(run, { maxCost });
  }
  run.inbox.watch();
  return new Desk(run, { dir: source, commit: await cloning! }, options, resources.move());
}

export class Desk implements AsyncDisposable {
  /** By the steps that have been asked for so far, in this process or an earlier one. */
  spent = 0;
  #step = 0;
  readonly #earlier: Map<number | undefined, JournalEvent[]>;

  /** No turn works in the clone `source`. */
  constructor(
    readonly run: Run,
    readonly source: { dir: string; commit: string },
    private readonly options: TurnOptions,
    private readonly resources: AsyncDisposable,
  ) {
    const events = readEvents(run.stateDir).filter((it) =>
      it.kind === "agent" || it.kind === "spend"
    );
    this.#earlier = Map.groupBy(events, ({ iter }) => iter);
    run.journal.subscribe((event) => this.#hear(event));
  }

  /** Whether the journal has the result of the next step. */
  get knowsNext(): boolean {
    const { rows } = planOf(this.run.journal.state, { iter: this.#step }) ?? {};
    return rows?.values().some(({ status }) => status === "pass") ?? false;
  }

  requireFunds(): void {
    const { spent, maxCost = Infinity } = this.run.journal.state;
    if (spent < maxCost || this.knowsNext) return;
    throw new UserError(
      `${formatCost(spent)} is spent, and the ceiling is $${maxCost}; raise --max-cost`,
    );
  }

  /** Takes one turn in a new conversation. Throws a UserError if it fails. */
  ask<T>(name: string, prompt: string, { env, before, read }: Question<T>): Promise<T> {
    const { run } = this;
    const turns: Turn[] = [];
    if (this.#earlier.has(this.#step)) this.#log(name, { kind: "prompt", text: prompt });
    return this.#take({ ...taskDefaults(name), kind: "agent", prompt, repair: 0 }, async (job) => {
      await before?.();
      this.#log(name, { kind: "prompt", text: prompt });
      turns.push(await takeTurn(job, run, { prompt, tree: run.workspace, env }));
      const outcome = judgeTurn(turns.at(-1)!, read);
      return { ...outcome, ...turnRecord(job, run, turns, outcome) };
    });
  }

  /** Free work whose result, which is JSON, decides the next turn. A resume must get the same. */
  once<T>(name: string, work: () => Promise<T>): Promise<T> {
    const task: Task = { ...taskDefaults(name), kind: "command", command: name };
    return this.#take(task, async () => passed(await work() as Json));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.resources[Symbol.asyncDispose]();
  }

  async #take<T>(task: Task, attempt: Runner["attempt"]): Promise<T> {
    const { journal, inbox, inbox: { signal } } = this.run;
    const id = { iter: this.#step, candidate: 0 };
    if (!this.knowsNext && planOf(journal.state, id)?.rows.size) {
      journal.append({ kind: "reopened", ...id, tasks: [task.name] });
    }
    this.#earlier.get(id.iter)?.forEach((event) => this.#hear(event));
    const graph = buildGraph({ type: "playbook", tasks: [task], params: {} }, new Set());
    const hold = () => inbox.stopRequested;
    await executePlan(graph, { journal, runner: { attempt }, id, hold, signal }).catch((error) => {
      if (error !== signal.reason || !inbox.interruption) throw error;
    });
    this.options.signal.throwIfAborted();
    const row = planOf(journal.state, id)!.rows.get(task.name);
    if (!row) throw new UserError("a stop was requested");
    if (row.status !== "pass") {
      this.requireFunds();
      if (row.status === "transport") this.options.onOutage?.();
      throw new UserError(`the ${task.name} turn failed: ${row.note}`);
    }
    this.#step++;
    return row.output as T;
  }

  #hear(event: JournalEvent): void {
    if (event.kind === "agent") this.#log(event.task!, event.event);
    if (event.kind === "spend") this.spent = addUsd(this.spent, event.usd);
  }

  #log(task: string, event: object): void {
    this.options.onLog?.(this.run.processes.redact(JSON.stringify({ task, ...event })));
  }
}

function writeDeskPack(dir: string, source: string, options: TurnOptions): Promise<Pack> {
  const { agentCmd, overrides: { backend = "sandbox", sandboxImage } = {} } = options;
  const agent = {
    backend: agentCmd && backend !== "sandbox" ? "command" : backend,
    agent_cmd: agentCmd,
    sandbox_image: sandboxImage,
    timeout: "1h",
  };
  const path = join(dir, "crucible.toml");
  Deno.mkdirSync(dir);
  Deno.writeTextFileSync(path, stringify({ edition: 1, repo: { path: source }, agent }));
  return loadPack(path);
}

/** Whoever asked is waiting for an answer, so a spent quota is not waited out. */
function judgeTurn(turn: Turn, read: (answer: string) => unknown): Outcome {
  if (turn.ending === "transport" || turn.ending === "fatal") {
    return { ...transportOutcome(turn), ...turn.retryAt && { final: true } };
  }
  try {
    return turn.ending === "done" ? passed(read(turn.text) as Json) : failed(turn.note);
  } catch (error) {
    return failed(userMessage(error));
  }
}

/** Only the last line counts, so a verdict that the agent quotes from an issue is not its own. */
export function verdictIn<T>(answer: string, schema: z.ZodMiniType<T>): T {
  const line = lastLine(answer, (line) => !/^\s*`{3,}\s*$/.test(line))?.trim() ?? "";
  try {
    return schema.parse(JSON.parse(line.replace(/^`|`$/g, "")));
  } catch {
    const said = line ? `its last line was ${clip(line, 300)}` : "it said nothing";
    throw new UserError(`the agent gave no verdict: ${said}`);
  }
}

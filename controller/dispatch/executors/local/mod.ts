// Runs as child processes that outlive the controller. Nothing here must be remembered: a run's
// folder says whether it is live, and a second process for it only waits on the first one's lock.

import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { selfCommand } from "../../../../engine/base/assets.ts";
import { readRange } from "../../../../engine/base/files.ts";
import { JOURNAL_FILE } from "../../../../engine/journal/layout.ts";
import { describeExit, endLeftovers, Processes } from "../../../../engine/base/process/mod.ts";
import type { Config } from "../../../base/config.ts";
import { isLocked, writeWhole } from "../../../base/data_folder.ts";
import type {
  Execution,
  Executor,
  Observation,
  TurnExecution,
} from "../../../base/executor_types.ts";
import { runEnvironment, withSupplies } from "../../../base/child_environment.ts";
import { type RunFolder, runFolder } from "./folder.ts";
import type { Isolation } from "./isolation.ts";

/** A pipe to the controller would end the run when the controller does. */
const TO_FILE = ["/bin/sh", "-c", 'exec "$@" >"$0" 2>&1'];
/** Tools such as Go's leave folders that their owner cannot empty. */
const REMOVE = ["/bin/sh", "-c", 'chmod -R u+rwX "$0"; rm -rf "$0"'];
const READ_BYTES = 2000;
const COLLECT_MS = 2 * 60_000;

export interface LocalOptions {
  config: Config;
  /** The data folder's id. */
  folderId: string;
  controllerUrl: string;
  isolation: Isolation;
  onExit(): void;
}

export class LocalExecutor implements Executor {
  readonly target = "local";
  readonly holder: string;
  readonly controllerUrl: string;
  readonly #root: string;
  readonly #env: Record<string, string>;
  /** This controller's own children, which count as live before they hold the lock. */
  readonly #children = new Map<string, Observation>();

  constructor(private readonly options: LocalOptions) {
    const { config, folderId, controllerUrl } = options;
    this.holder = `local:${folderId}`;
    this.controllerUrl = controllerUrl;
    this.#root = join(Deno.realPathSync(config.dataDir), "runs");
    this.#env = runEnvironment(config.env, config.localAllowlist);
    mkdirSync(this.#root, { recursive: true, mode: 0o700 });
  }

  async start({ spec, env, pack, unapproved }: Execution): Promise<void> {
    const folder = this.#folder(spec.runId);
    if (!existsSync(folder.spec)) {
      mkdirSync(folder.dir, { recursive: true });
      writeWhole(folder.archive, await pack());
      writeWhole(folder.spec, JSON.stringify(spec));
    }
    const inherited = unapproved ? runEnvironment(this.options.config.env, []) : this.#env;
    this.#spawn(spec.runId, "execute", withSupplies(inherited, env));
  }

  startTurn({ id, env }: TurnExecution): Promise<void> {
    // Its clones then go with its folder, however it ends.
    const TMPDIR = join(this.#folder(id).dir, "tmp");
    mkdirSync(TMPDIR, { recursive: true });
    this.#spawn(id, "turn", withSupplies(this.#env, { ...env, TMPDIR }));
    return Promise.resolve();
  }

  #spawn(id: string, verb: "execute" | "turn", env: Record<string, string>): void {
    const folder = this.#folder(id);
    const command = [...selfCommand(), "serve", verb, folder.dir];
    // The run can write its folder, so the file is opened from inside the sandbox.
    const argv = [
      ...this.options.isolation(folder.dir, this.#ownDir(id)),
      ...TO_FILE,
      folder.output,
      ...command,
    ];
    const processes = new Processes({ env, token: folder.dir, outlive: true });
    this.#children.set(id, { state: "live" });
    processes.run(argv, { cwd: folder.dir }).then((exit) => {
      if (!this.#children.has(id)) return;
      const crash = describeExit({ ...exit, stderr: exit.stderr || readHead(folder.output) });
      this.#children.set(id, { state: "absent", crash });
      this.options.onExit();
    });
  }

  observe(runId: string): Promise<Observation> {
    const folder = this.#folder(runId);
    // Asked first: a process that ends writes its ending before it lets go of the lock.
    const locked = isLocked(folder.lock);
    const known = this.#children.get(runId) ?? { state: "absent" };
    if (!existsSync(folder.ended)) return Promise.resolve(locked ? { state: "live" } : known);
    return Promise.resolve({ state: "ended", cause: readHead(folder.ended) || undefined });
  }

  async stop(runId: string, { force }: { force: boolean }): Promise<void> {
    const folder = this.#folder(runId);
    if (existsSync(folder.dir) && !existsSync(folder.stop)) writeWhole(folder.stop, "");
    if (force) await endLeftovers(folder.dir);
  }

  /** By a process in the run's own sandbox, since the run's folder may hold links to ours. */
  async collect(
    runId: string,
    link: () => Promise<Record<string, string>>,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { dir, state, stop, ended } = this.#folder(runId);
    const sentAll = existsSync(ended) && readHead(ended) === "" && !existsSync(stop);
    if (sentAll || !existsSync(join(state, JOURNAL_FILE))) return true;
    let argv = [...selfCommand(), "serve", "collect", dir];
    try {
      argv = [...this.options.isolation(dir, this.#ownDir(runId)), ...argv];
    } catch (error) {
      if (error instanceof UserError) return false;
      throw error;
    }
    const processes = new Processes({ env: { ...this.#env, ...await link() }, token: dir });
    return (await processes.run(argv, { cwd: dir, timeoutMs: COLLECT_MS, signal })).code === 0;
  }

  wake(runId: string): Promise<boolean> {
    const { dir, lock, ended } = this.#folder(runId);
    if (this.#children.get(runId)?.state === "live" || isLocked(lock)) {
      return Promise.resolve(false);
    }
    this.#children.delete(runId);
    if (existsSync(dir)) rmSync(ended, { force: true });
    return Promise.resolve(true);
  }

  /** A research loop's workspace stays, for `crucible diff` and `adopt`. */
  async release(runId: string): Promise<void> {
    const { dir, spec, released } = this.#folder(runId);
    this.#children.delete(runId);
    await endLeftovers(dir);
    if (existsSync(this.#ownDir(runId))) await this.#remove(this.#ownDir(runId));
    // The first is the run's own. A parameter may have that name too.
    const [, lane = "playbook"] = /"lane":"(\w+)"/.exec(readHead(spec)) ?? [];
    if (lane === "playbook") await this.#remove(dir);
    else if (!existsSync(released)) writeWhole(released, "");
  }

  async sweep(before: Date): Promise<void> {
    for (const { dir, released } of readdirSync(this.#root).map((id) => this.#folder(id))) {
      const end = lstatSync(released, { throwIfNoEntry: false });
      if (end && end.mtime < before) await this.#remove(dir);
    }
  }

  #folder(runId: string): RunFolder {
    return runFolder(join(this.#root, runId));
  }

  /** Beside `runs/`, so that the run cannot swap it for a link. */
  #ownDir(runId: string): string {
    return join(this.#root, "../run-homes", runId);
  }

  async #remove(dir: string): Promise<void> {
    await new Processes({ env: this.#env }).run([...REMOVE, dir], { cwd: "/" });
  }
}

/** The run can write its folder, so a file there may be huge, or a link to one of ours. */
function readHead(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return "";
  return readRange(path, 0, READ_BYTES).toString();
}

// The processes of a confined run: runs each in a sandbox, and says what it refused.

import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { sendSignal } from "../../base/process/leftovers.ts";
import { type Exit, Processes, type RunOptions, SHELL } from "../../base/process/mod.ts";
import type { ProcessesOptions } from "../../base/process/processes.ts";
import { whenEmpty } from "../../base/process/watchdog.ts";
import { type Blocked, blockedText } from "../../journal/blocked.ts";
import { toolDirs, withTools } from "../../pack/libraries/cache.ts";
import type { BackendName, Manifest } from "../../pack/manifest/mod.ts";
import type { Secret } from "../agents/secrets.ts";
import { realLocation, remove, temporaryDir } from "../workspace/files.ts";
import { blockedPaths, refusedPorts, unresolvedHosts, withheldVariables } from "./blocked.ts";
import { Bubblewrap } from "./bubblewrap.ts";
import type { Occupant } from "./caches.ts";
import { type Cell, SET_UP } from "./cell.ts";
import { proxyVariables } from "./environment.ts";
import { Furnisher } from "./furnisher.ts";
import { mount, writtenAt } from "./mount.ts";
import { openNetwork } from "./network.ts";
import { PackPaths } from "./pack_paths.ts";
import { REGISTRIES } from "./package_managers.ts";
import type { Platform } from "./platform.ts";
import { openSeatbelt } from "./seatbelt.ts";
import { systemMounts } from "./system.ts";
import { CacheWarmer } from "./warm.ts";

/** A new sandbox cannot stop the server that the last of these left, so the engine does. */
const DEPLOYS = ["apply_cmd", "restore_cmd"];
const MOST_REPORTED = 20;
const MOST_IN_A_ROW = 3;

export interface ConfineOptions extends ProcessesOptions {
  stateDir: string;
  backend: BackendName;
  /** The run's secrets. `env` alone does not say which of them a controller keeps from turns. */
  declared?: Secret[];
  /** Gets each thing that a sandbox refused, once. */
  onBlocked?(blocked: Blocked): void;
}

export class ConfinedProcesses extends Processes {
  readonly home: string;
  readonly paths: PackPaths;
  readonly #furnisher: Furnisher;
  /** The pack's `[tools]`. On the engine's own PATH, one named `git` would run unconfined. */
  readonly #tools: string[];
  readonly #warmer: CacheWarmer;
  readonly #reported = new Set<string>();
  /** The sandboxes in which a command left a server, by process group. */
  readonly #lasting = new Map<number, { step: string; resources: Disposable }>();

  private constructor(
    private readonly manifest: Manifest,
    private readonly options: ConfineOptions,
    readonly platform: Platform,
  ) {
    super(options);
    this.home = this.env.HOME && this.env.HOME !== "/" ? join(this.env.HOME, ".") : "/home/agent";
    this.paths = new PackPaths(manifest, options.stateDir, this.home);
    this.#tools = toolDirs(manifest, this.env);
    this.#furnisher = new Furnisher(this, manifest, this.#tools, options.declared);
    this.#warmer = new CacheWarmer(this.paths.stateDir, platform);
  }

  static async open(manifest: Manifest, options: ConfineOptions): Promise<ConfinedProcesses> {
    const { os } = Deno.build;
    if (os !== "linux" && os !== "darwin") {
      throw new UserError(`there is no sandbox for ${os}; run under WSL, or add --unconfined`);
    }
    await using opened = new AsyncDisposableStack();
    const platform = opened.use(
      await (os === "linux" ? Bubblewrap.open(options.env) : openSeatbelt()),
    );
    const processes = new ConfinedProcesses(manifest, options, platform);
    opened.move();
    return processes;
  }

  override run(argv: string[], options: RunOptions): Promise<Exit> {
    const { subject, env = {} } = options;
    if (!subject || this.manifest.confine.unconfined.includes(subject.step)) {
      const isPacks = subject !== undefined || argv[0] === SHELL;
      if (!isPacks || this.#tools.length === 0) return super.run(argv, options);
      return super.run(argv, {
        ...options,
        env: withTools({ PATH: this.env.PATH, ...env }, this.#tools),
      });
    }
    const { step, tree } = subject;
    const inline = argv[0] === SHELL && argv[1] === "-c";
    const handedOver = [...inline ? [] : argv.slice(1), env.CRUCIBLE_INPUTS_FILE ?? []].flat();
    return this.runIn(argv, options, {
      occupant: step === "holdout_cmd" ? "holdout" : "command",
      step,
      tree,
      command: inline ? argv[2] : "",
      mounts: handedOver.map((path) => mount("read", path)),
      hosts: SET_UP.includes(step) ? [...REGISTRIES, ...this.#furnisher.settings.mirrors] : [],
    });
  }

  /** `options.env` goes in whole. Of the base environment, only what a sandbox may have does. */
  async runIn(argv: string[], options: RunOptions, cell: Cell): Promise<Exit> {
    using resources = new DisposableStack();
    const { path: scratch } = temporaryDir("sandbox");
    (options.subject?.keptBy ?? resources).defer(() => tidy(scratch));
    if (cell.occupant !== "command") await this.#warm(cell.occupant, options.signal);
    if (cell.step === "apply_cmd") await this.#endDeploys();
    const blocked: Blocked[] = [];
    const onBlocked = (found: Blocked) => {
      if (blocked.length >= MOST_REPORTED || blocked.some(({ what }) => what === found.what)) {
        return;
      }
      blocked.push(found);
      cell.onBlocked?.(found);
      this.#report(found);
    };
    const { platform = this.platform } = cell;
    const { ports, online, closeStepsHosts } = await openNetwork(cell, {
      platform,
      packsHosts: this.manifest.confine.hosts,
      env: this.env,
      resources,
      onBlocked,
    });
    const [tree, cwd] = [cell.tree, options.cwd].map(realLocation);
    const { mounts, env } = await this.#furnisher.furnish(
      { ...cell, tree },
      { ...options, cwd },
      scratch,
    );
    const layout = {
      mounts,
      cwd,
      home: this.home,
      ports,
      lasting: Boolean(options.keepBackground),
    };
    const { words: enclosure, env: moved } = await platform.enclose(layout);
    const given = withTools({ ...env, ...options.env }, this.#tools);
    const { pid, exit: ended } = this.start(argv, {
      ...options,
      enclosure,
      clearEnv: true,
      env: { ...given, ...proxyVariables(ports[0], given, online), ...moved },
    });
    const exit = { ...await ended, locate: (path: string) => writtenAt(mounts, path) };
    closeStepsHosts();
    if (options.keepBackground && pid) this.#holdWhileAlive(pid, cell.step, resources.move());

    const { packDir, stateDir } = this.paths;
    const sealed = [stateDir, this.manifest.path, ...this.paths.holdoutFiles()];
    const programs = [...systemMounts(), ...this.#furnisher.toolchains].map(({ path }) => path);
    // A harness's output is a conversation, which may mention any path.
    const said = cell.command || cell.occupant !== "turn" ? [exit.stdout, exit.stderr] : [];
    blockedPaths(said, { ...layout, packDir, sealed, programs }).forEach(onBlocked);
    if (exit.code !== 0) {
      const hosts = [...refusedPorts(said), ...online ? [] : unresolvedHosts(said)];
      [...hosts, ...withheldVariables(said, this.env, given)].forEach(onBlocked);
    }
    if (blocked.length === 0) return exit;
    const texts = blocked.slice(0, MOST_IN_A_ROW).map(blockedText);
    return { ...exit, blocked: this.redact(texts.join("; ")) };
  }

  /**
   * For a turn in a private tree, whose servers would otherwise answer a judge that runs meanwhile.
   * Nothing while a command's server lasts, since the turn may need that.
   */
  networkApart(tree: string): ({ platform: Platform } & Disposable) | undefined {
    if (this.paths.isPrivate(tree) && this.#lasting.size === 0) return this.platform.apart?.();
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    await this.endLeftovers();
    for (const { resources } of this.#lasting.values()) resources[Symbol.dispose]();
    await this.platform[Symbol.asyncDispose]();
  }

  /** A command may have stored a secret there that turns are not to have. */
  async #warm(occupant: Occupant, signal?: AbortSignal): Promise<void> {
    const withheld = this.options.declared?.some((it) => !it.forAgents && !it.brokerOnly);
    if (occupant !== "turn" || !withheld) await this.#warmer.warm(occupant, signal);
  }

  #holdWhileAlive(group: number, step: string, resources: Disposable): void {
    this.#lasting.set(group, { step, resources });
    whenEmpty(group, () => {
      this.#lasting.delete(group);
      resources[Symbol.dispose]();
    });
  }

  async #endDeploys(): Promise<void> {
    for (const [group, { step }] of this.#lasting) {
      if (!DEPLOYS.includes(step)) continue;
      // The group's first process ends only once all that is in its sandbox has.
      for (let tries = 0; tries < 200 && sendSignal(-group, "SIGKILL"); tries++) {
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
    }
  }

  #report({ what, allow }: Blocked): void {
    if (this.#reported.has(what) || this.#reported.size >= MOST_REPORTED) return;
    this.#reported.add(what);
    this.options.onBlocked?.({
      what: this.redact(what),
      ...allow && { allow: this.redact(allow) },
    });
  }
}

/** A process that is still dying may add a file, which is no reason to fail its step. */
function tidy(scratch: string): void {
  try {
    remove(scratch);
  } catch {
    // The system's own cleaning of its temporary folder takes the rest.
  }
}

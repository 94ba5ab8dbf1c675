// The processes of a confined run: lays out each sandbox, runs it, and says what it refused.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { type Env, filterEnv } from "../../base/env.ts";
import { sendSignal } from "../../base/process/leftovers.ts";
import { type Exit, Processes, type RunOptions, SHELL } from "../../base/process/mod.ts";
import type { ProcessesOptions } from "../../base/process/processes.ts";
import { whenEmpty } from "../../base/process/watchdog.ts";
import { type Blocked, blockedText } from "../../journal/blocked.ts";
import { toolDirs, withTools } from "../../pack/libraries/cache.ts";
import { parseEndpoint } from "../../pack/manifest/endpoint.ts";
import type { BackendName, Manifest } from "../../pack/manifest/mod.ts";
import { type Secret, secretVariables } from "../agents/secrets.ts";
import { isWithin, realLocation, remove, temporaryDir } from "../workspace/files.ts";
import { blockedPaths, refusedPorts, unresolvedHosts, withheldVariables } from "./blocked.ts";
import { Bubblewrap } from "./bubblewrap.ts";
import { buildsOutside, cachesFor, type Occupant } from "./caches.ts";
import { proxyVariables, sandboxVariables } from "./environment.ts";
import { gitMounts } from "./git_mounts.ts";
import { isLoopbackHost, type Target } from "./hosts.ts";
import { clearMountPoints, hide, madeDir, type Mount, mount, mountAt, writtenAt } from "./mount.ts";
import { PackPaths } from "./pack_paths.ts";
import { REGISTRIES, type Settings, usersSettings } from "./package_managers.ts";
import type { Platform } from "./platform.ts";
import { filteringProxy } from "./proxy.ts";
import { openSeatbelt } from "./seatbelt.ts";
import { gpuMounts, systemMounts } from "./system.ts";
import { toolchainMounts, writableShims } from "./toolchains.ts";
import { CacheWarmer } from "./warm.ts";

/** These may reach the package registries. */
const SET_UP = ["prepare_cmd", "build_cmd"];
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

/** One sandbox, as far as it differs from the others. */
export interface Cell {
  occupant: Occupant;
  /** The key of the manifest, or the task, that it runs. */
  step: string;
  tree: string;
  /** Shell text whose words may name files and variables. */
  command: string;
  mounts: Mount[];
  /** Besides the manifest's. Null cuts it off from all. */
  hosts: string[] | null;
  /** The engine's own servers, and the doors to them that are open already. */
  servers?: Target[];
  doors?: number[];
  /** Whose loopback it joins, if not the run's. */
  platform?: Platform;
  onBlocked?(blocked: Blocked): void;
}

interface Network {
  /** The loopback ports that lead out, the proxy's first. */
  ports: number[];
  /** Whether any host needs the proxy. */
  online: boolean;
  /** Leaves only the manifest's, since later steps share the doors of a sandbox that lasts. */
  closeStepsHosts(): void;
}

export class ConfinedProcesses extends Processes {
  readonly home: string;
  readonly paths: PackPaths;
  readonly #settings: Settings;
  readonly #toolchains: Mount[];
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
    const paths = this.paths = new PackPaths(manifest, options.stateDir, this.home);
    this.#settings = usersSettings(this.env);
    this.#tools = toolDirs(manifest, this.env);
    this.#warmer = new CacheWarmer(paths.stateDir, platform);
    this.#toolchains = toolchainMounts(this.env, {
      untrusted: (path) => paths.isAgents(path),
      closed: [paths.packDir, paths.stateDir, paths.workspaceDir],
    }).concat(this.#tools.map((dir) => mount("read", dir)));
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
      hosts: SET_UP.includes(step) ? [...REGISTRIES, ...this.#settings.mirrors] : [],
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
    const { ports, online, closeStepsHosts } = await this.#openNetwork(cell, resources, onBlocked);
    const [tree, cwd] = [cell.tree, options.cwd].map(realLocation);
    const { mounts, env } = await this.#furnish({ ...cell, tree }, { ...options, cwd }, scratch);
    const layout = {
      mounts,
      cwd,
      home: this.home,
      ports,
      lasting: Boolean(options.keepBackground),
    };
    const { words: enclosure, env: moved } = await (cell.platform ?? this.platform).enclose(layout);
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
    const programs = [...systemMounts(), ...this.#toolchains].map(({ path }) => path);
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
    if (this.#isPrivate(tree) && this.#lasting.size === 0) return this.platform.apart?.();
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    await this.endLeftovers();
    for (const { resources } of this.#lasting.values()) resources[Symbol.dispose]();
    await this.platform[Symbol.asyncDispose]();
  }

  #isPrivate(tree: string): boolean {
    return realLocation(tree) !== this.paths.workspaceDir;
  }

  /** A command may have stored a secret there that turns are not to have. */
  async #warm(occupant: Occupant, signal?: AbortSignal): Promise<void> {
    const withheld = this.options.declared?.some((it) => !it.forAgents && !it.brokerOnly);
    if (occupant !== "turn" || !withheld) await this.#warmer.warm(occupant, signal);
  }

  async #openNetwork(
    { hosts, servers = [], doors = [], platform = this.platform }: Cell,
    resources: DisposableStack,
    onBlocked: (blocked: Blocked) => void,
  ): Promise<Network> {
    const parsed = (entries: string[]) => entries.flatMap((text) => parseEndpoint(text) ?? []);
    const packs = parsed(hosts ? this.manifest.confine.hosts : []);
    const listed = [...parsed(hosts ?? []), ...packs];
    const rules = { listed, trusted: servers, env: this.env, onBlocked };
    const door = resources.use(await platform.door(filteringProxy(rules)));
    const steps = resources.use(new DisposableStack());
    steps.defer(() => void (rules.listed = packs));
    const local = [...listed, ...servers].filter(({ host }) => isLoopbackHost(host));
    for (const target of local) {
      const holder = packs.some((own) => own === target) ? resources : steps;
      holder.use(await platform.forward(target));
    }
    return {
      ports: [door.port, ...doors, ...local.map(({ port }) => port)],
      online: local.length < listed.length + servers.length,
      closeStepsHosts: () => steps.dispose(),
    };
  }

  async #furnish(
    cell: Cell,
    { cwd, inherit }: RunOptions,
    scratch: string,
  ): Promise<{ mounts: Mount[]; env: Env }> {
    const { manifest, home, paths } = this;
    const { occupant, tree, command } = cell;
    const { stateDir, packDir } = paths;
    const isTurn = occupant === "turn";
    const caches = cachesFor(occupant, { stateDir, home, tree, users: this.#settings.go });
    const { declared: all = [] } = this.options;
    const secrets = all.filter((secret) => isTurn ? secret.forAgents : !secret.brokerOnly);
    const files = (some: typeof all) =>
      some.flatMap(({ hostPath }) => hostPath ?? []).filter(existsSync);
    const mounts = [
      ...systemMounts(),
      ...gpuMounts(),
      ...paths.hidden(tree),
      ...occupant === "holdout" && packDir !== home ? [mount("read", packDir)] : [],
      mount("write", "/tmp", madeDir(scratch, "tmp")),
      mount("write", home, this.#newHome(scratch)),
      ...caches.mounts,
      ...this.#toolchains,
      ...SET_UP.includes(cell.step) ? writableShims(this.env, this.#toolchains, scratch) : [],
      ...paths.scripts(command, { cwd, tree, anywhere: isTurn }),
      ...cell.mounts,
      ...paths.listed("confine", manifest.confine, tree),
      ...files(secrets).map((path) => mount("read", path)),
      mount("write", tree),
      ...await gitMounts(this, tree, manifest.components.map(({ dir }) => dir)),
    ];
    const closed = [
      ...occupant === "holdout" ? [] : paths.holdoutFiles(),
      ...files(all.filter((secret) => !secrets.includes(secret))),
      ...[join(this.env.CARGO_HOME ?? "/nowhere", "credentials.toml")].filter(existsSync),
    ].map(realLocation);
    const isThere = (path: string) => {
      const over = mountAt(mounts, path);
      return over && over.access !== "blank" && over.source === over.path;
    };
    const open = mounts.filter(({ source }) => !closed.some((path) => isWithin(path, source)));
    const whole = [...open, ...closed.filter(isThere).map(hide)];
    clearMountPoints(whole, stateDir);
    const withheld = new Set(all.filter((it) => !secrets.includes(it)).flatMap((it) => it.sources));
    const variables = Object.entries(
      inherit
        ? filterEnv(this.env, (name) => inherit.includes(name))
        : sandboxVariables(this.env, manifest.confine.env, command),
    );
    return {
      mounts: whole,
      env: {
        ...Object.fromEntries(variables.filter(([name]) => !withheld.has(name))),
        ...caches.env,
        ...isTurn && this.#isPrivate(tree) && buildsOutside(caches),
        ...secretVariables(secrets.filter(({ path }) => !path)),
        HOME: home,
        TMPDIR: "/tmp",
      },
    };
  }

  #newHome(scratch: string): string {
    for (const [name, text] of Object.entries(this.#settings.files)) {
      madeDir(scratch, "home", dirname(name));
      Deno.writeTextFileSync(join(scratch, "home", name), text);
    }
    return madeDir(scratch, "home");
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

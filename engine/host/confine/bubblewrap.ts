// Sandboxes on Linux. A run has one network namespace with nothing but a loopback, held by the
// relay. Each sandbox joins it, so none waits for a relay to start, and a server that set-up left
// running answers later steps. A turn that runs beside other steps gets another.

import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { selfCommand } from "../../base/assets.ts";
import type { Env } from "../../base/env.ts";
import { findProgram } from "../../base/process/find_program.ts";
import { describeExit, type Dialogue, Processes } from "../../base/process/mod.ts";
import { remove } from "../workspace/files.ts";
import type { Target } from "./hosts.ts";
import { layered, type Mount } from "./mount.ts";
import type { Layout, Platform } from "./platform.ts";
import type { RelayReply, RelayRequest } from "./relay.ts";
import { describeMachine, remedy } from "./remedy.ts";
import { forwardTo, listen, type Listener } from "./sockets.ts";
import { systemMounts } from "./system.ts";

const ISOLATION = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"];
const OWN_NETWORK = ["--dev-bind", "/", "/", "--unshare-user", "--unshare-net"];
const FLAGS = { read: "--ro-bind", write: "--bind", device: "--dev-bind", link: "--symlink" };
/** A socket's path may have about a hundred bytes. */
const LONGEST_TMPDIR = 50;
const PROBE_MS = 60_000;

export class Unavailable extends UserError {
  constructor(cause: string, readonly fix = remedy(cause, describeMachine())) {
    super(
      `no sandbox can start here: ${cause}\n${fix}\n` +
        "To run with all of your own rights instead, add --unconfined.",
      { cause },
    );
  }
}

/** Throws `Unavailable`. */
export function requireProgram(name: string, { PATH }: Env): string {
  const path = findProgram(name, PATH);
  if (!path) throw new Unavailable(`${name} is not on PATH`);
  return path;
}

/** Throws `Unavailable` unless these words can start a shell. */
export async function probe(words: string[]): Promise<void> {
  const options = { cwd: "/", timeoutMs: PROBE_MS };
  const exit = await new Processes({ env: {} }).run([...words, "/bin/sh", "-c", ":"], options);
  if (exit.code !== 0) throw new Unavailable(describeExit(exit).replace(/^exit 1: /, ""));
}

/** With `forOthers`, the folders on the way to a mount are open to a user who did not make them. */
export function mountArguments(mounts: Mount[], { forOthers = false } = {}): string[] {
  const sorted = layered(mounts);
  const blanks = sorted.filter(({ access }) => access === "blank").map(({ path }) => path);
  return [
    ...sorted.flatMap(({ access, path, source }) => [
      ...forOthers && dirname(path) !== "/" ? ["--dir", dirname(path)] : [],
      ...access === "blank" ? ["--tmpfs", path] : [FLAGS[access], source, path],
    ]),
    ...[...blanks, "/"].flatMap((path) => ["--remount-ro", path]),
  ];
}

export class Bubblewrap implements Platform {
  readonly #sockets = Deno.makeTempDirSync({
    dir: tmpdir().length > LONGEST_TMPDIR ? "/tmp" : undefined,
    prefix: "crucible-net-",
  });
  readonly #forwards = new Map<number, { users: number; door: Promise<Listener> }>();
  readonly #relay: Dialogue;
  readonly #others: Bubblewrap[] = [];
  readonly #idle: Bubblewrap[] = [];
  #doors = 0;
  #pid = 0;

  private constructor(private readonly bwrap: string, private readonly nsenter: string) {
    // Not the run's environment: the relay is Crucible itself, and starts as this process did.
    const processes = new Processes({ env: Deno.env.toObject() });
    const argv = [bwrap, ...OWN_NETWORK, ...selfCommand(), "sandbox-relay"];
    this.#relay = processes.converse(argv, { cwd: "/" });
  }

  static async open(env: Env): Promise<Bubblewrap> {
    const [bwrap, nsenter] = ["bwrap", "nsenter"].map((name) => requireProgram(name, env));
    await probe([bwrap, ...OWN_NETWORK]);
    await using opened = new AsyncDisposableStack();
    const platform = opened.use(new Bubblewrap(bwrap, nsenter));
    await platform.#ask({ port: 0 });
    const { words } = await platform.enclose({ mounts: systemMounts(), cwd: "/", lasting: false });
    await probe(words);
    opened.move();
    return platform;
  }

  async door(serve: (peer: Socket) => void, wanted = 0): Promise<Listener> {
    const path = join(this.#sockets, String(++this.#doors));
    using opened = new DisposableStack();
    opened.use(await listen({ path }, serve));
    const port = await this.#ask({ port: wanted, path });
    opened.defer(() => void this.#ask({ port }).catch(() => {}));
    const held = opened.move();
    return { port, [Symbol.dispose]: () => held.dispose() };
  }

  async forward({ host, port }: Target): Promise<Disposable> {
    const shared = this.#forwards.get(port) ??
      { users: 0, door: this.door(forwardTo({ host, port }), port) };
    this.#forwards.set(port, shared);
    shared.users++;
    const door = await shared.door.catch((error) => {
      this.#forwards.delete(port);
      throw error;
    });
    return {
      [Symbol.dispose]: () => {
        if (--shared.users > 0) return;
        this.#forwards.delete(port);
        door[Symbol.dispose]();
      },
    };
  }

  enclose(
    { mounts, cwd, lasting }: Pick<Layout, "mounts" | "cwd" | "lasting">,
  ): Promise<{ words: string[] }> {
    const words = [
      ...[this.nsenter, "-t", String(this.#pid), "-U", "-n", "--preserve-credentials"],
      ...[this.bwrap, ...ISOLATION, ...lasting ? [] : ["--die-with-parent"]],
      ...["--proc", "/proc", "--dev", "/dev"],
      // The kernel lets root change its settings without any capability.
      ...Deno.uid() === 0 ? ["--ro-bind", "/proc/sys", "/proc/sys"] : [],
      ...[...mountArguments(mounts), "--chdir", cwd, "--"],
    ];
    return Promise.resolve({ words });
  }

  apart(): { platform: Platform } & Disposable {
    const platform = this.#idle.pop() ?? new Bubblewrap(this.bwrap, this.nsenter);
    if (!this.#others.includes(platform)) this.#others.push(platform);
    return { platform, [Symbol.dispose]: () => void this.#idle.push(platform) };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.#others.map((other) => other[Symbol.asyncDispose]()));
    await this.#relay.close();
    remove(this.#sockets);
  }

  /** Each sandbox opens a door first, which shows that the id it joins is still the relay's. */
  async #ask(request: RelayRequest): Promise<number> {
    const line = await this.#relay.ask(`${JSON.stringify(request)}\n`, "\n");
    if (!line) throw new UserError("the relay of the sandboxes' network is not running");
    const reply: RelayReply = JSON.parse(line.toString());
    if ("error" in reply) {
      throw new UserError(`cannot open port ${request.port} in the sandbox: ${reply.error}`);
    }
    this.#pid = reply.pid;
    return reply.port;
  }
}

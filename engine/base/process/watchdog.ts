// Ends Crucible's children when Crucible dies, however it dies. One shell, in a session of its own,
// reads a pipe that only this process holds. Each line lists the live process groups; at the end of
// the pipe it ends those, and whatever carries the mark.

import { setInterval } from "node:timers";
import { markVariable, sendSignal } from "./leftovers.ts";

const FORGET_MS = 1000;
const FIND_MARKED = Deno.build.os === "linux"
  ? 'grep -lsF "$mark=" /proc/[0-9]*/environ | cut -d/ -f3'
  : `ps -axwwE -o pid=,command= | sed -n "/$mark[=]/s/^ *\\([0-9]*\\).*/\\1/p"`;
// The mark is an argument: the pipe may end before its first line, and no mark matches everything.
// A group may have begun since the last line, so those that marked processes lead count too.
const SCRIPT = `mark=\${1:?}
while read -r line; do groups=$line; done
for pid in $(${FIND_MARKED}); do groups="$groups -$pid"; done
for signal in TERM 0 0 KILL KILL; do
  found=
  for target in $groups $(${FIND_MARKED}); do kill -s $signal -- "$target" && found=1; done
  [ -n "$found" ] || exit 0
  sleep 0.5
done`;

class Watchdog {
  /** The variable that marks the children. */
  readonly variable = markVariable(crypto.randomUUID());
  readonly #groups = new Set<number>();
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;

  constructor() {
    const child = new Deno.Command("/bin/sh", {
      args: ["-c", SCRIPT, "crucible-watchdog", this.variable],
      cwd: "/",
      env: { PATH: `/usr/bin:/bin:${Deno.env.get("PATH") ?? ""}` },
      clearEnv: true,
      detached: true,
      stdin: "piped",
      stdout: "null",
      stderr: "null",
    }).spawn();
    child.unref();
    this.#writer = child.stdin.getWriter();
  }

  watch(group: number): void {
    this.#groups.add(group);
    this.#sendGroups();
  }

  forget(group: number): void {
    this.#groups.delete(group);
    this.#sendGroups();
  }

  #sendGroups(): void {
    const line = [...this.#groups].map((group) => -group).join(" ");
    this.#writer.write(new TextEncoder().encode(`${line}\n`)).catch(() => {});
  }
}

let started: Watchdog | undefined;

export function watchdog(): Watchdog {
  return started ??= new Watchdog();
}

/** Calls `action` once a process group is empty, after which its number may be a stranger's. */
export function whenEmpty(group: number, action: () => void): void {
  if (!sendSignal(-group, 0)) return action();
  const poll = setInterval(() => {
    if (sendSignal(-group, 0)) return;
    clearInterval(poll);
    action();
  }, FORGET_MS).unref();
}

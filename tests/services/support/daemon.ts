// Background servers for the service tests.

import { join } from "node:path";
import { exists, until } from "../../support/mod.ts";
import { apt, betweenInstalls } from "./install.ts";

/** Starts `argv` in `dir`, with its output in `<dir>/<program>.log`. */
export function daemon(argv, dir, env = {}) {
  const logFile = join(dir, `${argv[0].split("/").at(-1)}.log`);
  const child = new Deno.Command("sh", {
    args: ["-c", 'exec "$@" >"$0" 2>&1', logFile, ...argv],
    cwd: dir,
    env: { PATH: Deno.env.get("PATH"), HOME: dir, ...env },
    clearEnv: true,
    stdin: "null",
  }).spawn();
  let ended = false;
  const status = child.status.finally(() => ended = true);
  return {
    /** Waits until `probe` gives something truthy. Fails with the log if the server ends first. */
    ready: (probe) =>
      until(async () => {
        if (ended) {
          throw new Error(`${argv[0]} ended:\n${Deno.readTextFileSync(logFile).slice(-3000)}`);
        }
        return await probe().catch(() => false);
      }, { what: argv[0], timeoutMs: 240_000 }),
    async [Symbol.asyncDispose]() {
      if (!ended) child.kill("SIGKILL");
      await status;
    },
  };
}

/** The status of a GET. */
export async function statusOf(url) {
  const response = await fetch(url);
  await response.body?.cancel();
  return response.status;
}

/**
 * Gives `start` a stack for what it opens, and returns its result, which disposes of them. A port
 * that was free can be taken before the server binds it, so that failure gets another try.
 */
export async function service(start) {
  for (let attempt = 1;; attempt++) {
    await using stack = new AsyncDisposableStack();
    try {
      const result = await start(stack);
      const owned = stack.move();
      return { ...result, [Symbol.asyncDispose]: () => owned.disposeAsync() };
    } catch (error) {
      if (attempt === 3 || !/address already in use|already using it/i.test(error.message)) {
        throw error;
      }
    }
  }
}

/** Installs Debian packages, given as `{package: a file of it}`. Needs no dpkg if all are there. */
export async function debian(packages) {
  const present = await betweenInstalls(() => Object.values(packages).every(exists));
  if (!present) await apt(...Object.keys(packages));
}

// Runs the build in dist/ as a user would: no project configuration, no module cache, no network
// for imports, and none of the developer's environment. FROM_SOURCE=1 runs main.ts instead.

import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ROOT } from "./files.ts";

const FROM_SOURCE = Boolean(Deno.env.get("FROM_SOURCE"));
const V8_FLAGS = Deno.env.get("DENO_V8_FLAGS");
const SANDBOX = join(tmpdir(), `crucible-tests-${Deno.uid()}`);
Deno.mkdirSync(join(SANDBOX, "home"), { recursive: true });

/** The words that start Crucible. */
export const CRUCIBLE = [
  Deno.execPath(),
  "run",
  "--allow-all",
  "--quiet",
  "--cached-only",
  ...FROM_SOURCE ? ["--config", join(ROOT, "deno.json"), join(ROOT, "main.ts")] : [
    "--no-config",
    "--no-lock",
    join(Deno.env.get("CRUCIBLE_DIST") ?? join(ROOT, "dist"), "main.js"),
  ],
];

export const BASE_ENV = {
  PATH: `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}`,
  HOME: join(SANDBOX, "home"),
  DENO_DIR: FROM_SOURCE
    ? Deno.env.get("DENO_DIR") ?? join(Deno.env.get("HOME"), ".cache/deno")
    : join(SANDBOX, "deno"),
  DENO_NO_UPDATE_CHECK: "1",
  // Deno refuses to start if it is empty.
  ...V8_FLAGS && { DENO_V8_FLAGS: V8_FLAGS },
  NO_COLOR: "1",
};

/** Starts Crucible. `output` grows as it prints; `done` gives `{code, signal, stdout, stderr}`. */
export function startCrucible(
  args,
  { cwd = SANDBOX, env = {}, stdin, uid, gid, wrapper = [] } = {},
) {
  const [program, ...words] = [...wrapper, ...CRUCIBLE, ...args];
  const child = new Deno.Command(program, {
    args: words,
    cwd,
    env: { ...BASE_ENV, ...env },
    clearEnv: true,
    stdin: stdin === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
    uid,
    gid,
  }).spawn();
  if (stdin !== undefined) new Response(stdin).body.pipeTo(child.stdin).catch(() => {});
  const output = { stdout: "", stderr: "" };
  const read = async (name) => {
    for await (const text of child[name].pipeThrough(new TextDecoderStream())) output[name] += text;
  };
  let ended = false;
  const status = child.status.finally(() => ended = true);
  const done = Promise.all([status, read("stdout"), read("stderr")])
    .then(([{ code, signal }]) => ({ code, signal, ...output }));
  const kill = (signal = "SIGTERM") => {
    if (!ended) child.kill(signal);
    return done;
  };
  return { pid: child.pid, output, done, kill, [Symbol.asyncDispose]: () => kill() };
}

export function crucible(args, options) {
  return startCrucible(args, options).done;
}

// Runs Crucible as the user of the tests and, where that is root, also as an ordinary one.

import { cpSync } from "node:fs";
import { join, resolve } from "node:path";
import { ADMIN_TOKEN, client } from "../../support/controller.ts";
import { BASE_ENV, freePort, ROOT, scratch, until } from "../../support/mod.ts";
import { sh } from "./install.ts";

const NOBODY = 65534;

export const USERS = Deno.uid() === 0 ? ["root", "an ordinary user"] : ["an ordinary user"];

/** A folder with `pack/` and `home/`. `run` starts the build there, with only `path` and `env`. */
export async function userFolder(user, files, { path = [], env = {} } = {}) {
  const folder = scratch({ "home/.keep": "", "tmp/.keep": "", "runtime/.keep": "", ...files });
  const switched = user !== "root" && Deno.uid() === 0;
  // Root's own Deno and checkout may be closed to others.
  cpSync(Deno.env.get("CRUCIBLE_DIST") ?? join(ROOT, "dist"), folder.path("dist"), {
    recursive: true,
  });
  await sh([
    "sh",
    "-c",
    'ln "$0" "$1" || cp "$0" "$1"',
    Deno.execPath(),
    folder.path("runtime/deno"),
  ]);
  if (switched) {
    await sh([
      "find",
      folder.dir,
      "!",
      "-name",
      "deno",
      "-exec",
      "chown",
      "-h",
      `${NOBODY}:${NOBODY}`,
      "{}",
      "+",
    ]);
  }
  async function run(...args) {
    const { code, stdout, stderr } = await new Deno.Command(folder.path("runtime/deno"), {
      args: ["run", "-Aq", "--no-config", "--no-lock", folder.path("dist/main.js"), ...args],
      cwd: folder.path("pack"),
      clearEnv: true,
      env: {
        ...BASE_ENV,
        PATH: [...path, "runtime", "/usr/local/bin", "/usr/bin", "/bin"]
          .map((it) => resolve(folder.dir, it)).join(":"),
        HOME: folder.path("home"),
        TMPDIR: folder.path("tmp"),
        DENO_DIR: folder.path("tmp/deno"),
        ...env,
      },
      ...switched && { uid: NOBODY, gid: NOBODY },
    }).output();
    return { code, output: [stdout, stderr].map((b) => new TextDecoder().decode(b)).join("") };
  }
  /** Runs a command of the test's own in `pack/`, as the same user. */
  const shell = (command) =>
    sh(["sh", "-c", command], {
      cwd: folder.path("pack"),
      env: { HOME: folder.path("home") },
      ...switched && { uid: NOBODY, gid: NOBODY },
    });
  return { ...folder, run, shell };
}

/** The same files, under a folder. */
export function under(folder, files) {
  return Object.fromEntries(
    Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]),
  );
}

/** `crucible serve`, and not as root. */
export async function startAsOrdinaryUser(settings) {
  await using stack = new AsyncDisposableStack();
  const { dir, path } = stack.use(await userFolder("an ordinary user", {}));
  const dataDir = path("data");
  const addr = `127.0.0.1:${freePort()}`;
  const own = { HOME: path("home"), TMPDIR: path("tmp"), DENO_DIR: path("tmp/deno") };
  const child = new Deno.Command(path("runtime/deno"), {
    args: [
      "run",
      "-Aq",
      "--no-config",
      "--no-lock",
      path("dist/main.js"),
      "serve",
      "--addr",
      addr,
      "--data-dir",
      dataDir,
    ],
    env: { ...BASE_ENV, ...own, CONTROLLER_API_TOKEN: ADMIN_TOKEN, ...settings },
    ...{ cwd: dir, clearEnv: true, stdout: "null", stderr: "piped" },
    ...Deno.uid() === 0 && { uid: 65534, gid: 65534 },
  }).spawn();
  const server = {
    admin: client(`http://${addr}`, { authorization: `Bearer ${ADMIN_TOKEN}` }),
    log: "",
    dataDir,
    process: child,
  };
  const logging = child.stderr.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (server.log += text) }));
  stack.defer(() => (child.kill(), Promise.all([child.status, logging])));
  await until(() => server.log.includes('"ready"'), { what: "the controller" });
  const owned = stack.move();
  return Object.assign(server, { [Symbol.asyncDispose]: () => owned.disposeAsync() });
}

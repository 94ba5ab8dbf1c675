// A real Postgres server on a free loopback port.

import { join } from "node:path";
import postgres from "postgres";
import { exists, freePort, scratch } from "../../support/mod.ts";
import { daemon, service } from "./daemon.ts";
import { apt, sh } from "./install.ts";

const VERSIONS = "/usr/lib/postgresql";
const NOBODY = 65534;

/** `url` is its first database; `await createDatabase()` gives the URL of a new, empty one. */
export async function startPostgres() {
  if (!exists(VERSIONS)) await apt("postgresql");
  const bin = join(
    VERSIONS,
    [...Deno.readDirSync(VERSIONS)].map(({ name }) => name).sort().at(-1),
    "bin",
  );
  return await service(async (stack) => {
    const { dir, path } = stack.use(scratch());
    // Postgres refuses to run as root.
    const isRoot = Deno.uid() === 0;
    const user = isRoot
      ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"]
      : [];
    if (isRoot) Deno.chownSync(dir, NOBODY, NOBODY);
    const data = ["-D", path("data")];
    const settings = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"];
    await sh([...user, join(bin, "initdb"), ...data, ...settings], { cwd: dir });
    const port = String(freePort());
    const server = stack.use(
      daemon([
        ...user,
        join(bin, "postgres"),
        ...data,
        "-h",
        "127.0.0.1",
        "-p",
        port,
        "-k",
        dir,
        "-F",
      ], dir),
    );
    const urlOf = (name) => `postgres://postgres@127.0.0.1:${port}/${name}`;
    const url = urlOf("postgres");
    await server.ready(() => query(url, "select 1"));
    // A killed server would leave its workers and its shared memory behind.
    stack.defer(() =>
      sh([...user, join(bin, "pg_ctl"), ...data, "stop", "-m", "immediate"], { cwd: dir })
    );
    let databases = 0;
    return {
      url,
      async createDatabase() {
        const name = `test_${++databases}`;
        await query(url, `create database ${name}`);
        return urlOf(name);
      },
    };
  });
}

/** The rows of one statement, on a connection of its own. */
export async function query(url, text) {
  const connection = postgres(url, { max: 1, onnotice() {} });
  try {
    return [...await connection.unsafe(text)];
  } finally {
    await connection.end({ timeout: 0 });
  }
}

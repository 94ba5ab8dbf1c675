// A real Postgres server on a free loopback port.

import { join } from "node:path";
import postgres from "postgres";
import { freePort, scratch } from "../../support/mod.ts";
import { daemon, debian, service } from "./daemon.ts";
import { sh } from "./install.ts";

const VERSIONS = "/usr/lib/postgresql";
const NOBODY = 65534;
const IS_ROOT = Deno.uid() === 0;
/** Postgres and PgBouncer refuse to run as root. */
const AS_USER = IS_ROOT
  ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"]
  : [];

function serversFolder(files) {
  const folder = scratch(files);
  for (const name of ["", ...Object.keys(files)]) {
    if (name) Deno.chmodSync(folder.path(name), 0o600);
    if (IS_ROOT) Deno.chownSync(folder.path(name), NOBODY, NOBODY);
  }
  return folder;
}

/**
 * `url` is its first database; `await createDatabase()` gives the URL of a new, empty one. With
 * `tls`, which is `{cert, key}`, it offers TLS.
 */
export async function startPostgres({ host = "127.0.0.1", tls } = {}) {
  await debian({ postgresql: VERSIONS });
  const version = [...Deno.readDirSync(VERSIONS)].map(({ name }) => name).sort().at(-1);
  return await service(async (stack) => {
    const { dir, path } = stack.use(serversFolder(tls ? { cert: tls.cert, key: tls.key } : {}));
    const command = (program, ...args) =>
      AS_USER.concat(join(VERSIONS, version, "bin", program), "-D", path("data"), args);
    const settings = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"];
    await sh(command("initdb", ...settings), { cwd: dir });
    const port = String(freePort());
    const secure = ["-l", `--ssl_cert_file=${path("cert")}`, `--ssl_key_file=${path("key")}`];
    const server = stack.use(
      daemon(
        command("postgres", "-h", host, "-p", port, "-k", dir, "-F", ...tls ? secure : []),
        dir,
      ),
    );
    const address = `postgres://postgres@${host.split(",")[0]}:${port}`;
    const url = `${address}/postgres`;
    await server.ready(() => query(url, "select 1"));
    // A killed server would leave its workers and its shared memory behind.
    stack.defer(() => sh(command("pg_ctl", "stop", "-m", "immediate"), { cwd: dir }));
    let databases = 0;
    return {
      url,
      async createDatabase() {
        const name = `test_${++databases}`;
        await query(url, `create database ${name}`);
        return `${address}/${name}`;
      },
    };
  });
}

/** PgBouncer before `serverUrl`, lending a connection for one transaction at a time. */
export async function startPgBouncer(serverUrl) {
  await debian({ pgbouncer: "/usr/sbin/pgbouncer" });
  const url = new URL(serverUrl);
  const target = `host=${url.hostname} port=${url.port} user=${url.username}`;
  return await service(async (stack) => {
    url.port = freePort();
    const { dir } = stack.use(serversFolder({
      "pgbouncer.ini": `[databases]\n* = ${target}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n` +
        `listen_port = ${url.port}\nunix_socket_dir =\nauth_type = any\n` +
        "pool_mode = transaction\nserver_round_robin = 1\n",
    }));
    await stack.use(daemon([...AS_USER, "/usr/sbin/pgbouncer", "pgbouncer.ini"], dir))
      .ready(() => query(url.href, "select 1"));
    return { url: url.href };
  });
}

/** The rows of one statement, on a connection of its own. */
export async function query(url, text) {
  const connection = postgres(url, { max: 1, prepare: false, onnotice() {} });
  try {
    return [...await connection.unsafe(text)];
  } finally {
    await connection.end({ timeout: 0 });
  }
}

// Postgres inside this process. Its folder must have one owner: the caller holds the data folder.

import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Transaction } from "@electric-sql/pglite";
import { create, extract } from "tar";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { assetPath } from "../../../engine/base/assets.ts";
import { requireRoom, syncPath } from "../disk.ts";
import type { Connection, Driver } from "./database.ts";
import { startPostgres } from "./postgres_wasm.ts";
import { PreparedQueries } from "./prepared.ts";

/** The next start replays the log since the last checkpoint, and no background process makes one. */
const CHECKPOINT_MS = 60_000;
/** An empty cluster among a build's assets, which loads six times faster than initdb runs. */
export const SEED_FILE = "empty_cluster.tar.gz";

/** Postgres panics when its log cannot grow. The first query with room on the disk starts it again. */
export async function embeddedDriver(dir: string): Promise<Driver> {
  if (!existsSync(dir)) await createCluster(dir);
  let running: Promise<PreparedQueries> | undefined;
  const start = () =>
    startPostgres({ dataDir: dir }, (complaint) => {
      running = undefined;
      return new Error(`the embedded database stopped: ${complaint}`);
    }).then((pg) => new PreparedQueries(pg), (error) => {
      running = undefined;
      throw new UserError(`cannot open the database in ${dir}: ${messageOf(error)}`);
    });
  const postgres = async () => {
    if (!running) requireRoom(dir);
    return await (running ??= start());
  };
  await (running = start());
  const checkpoint = async () => {
    requireRoom(dir);
    await (await postgres()).pg.exec("checkpoint");
  };
  const timer = setInterval(() => checkpoint().catch(() => {}), CHECKPOINT_MS);
  return {
    kind: "embedded",
    query: async (text, params) => await connection(await postgres()).query(text, params),
    script: async (text) => await connection(await postgres()).script(text),
    async transaction(work) {
      const queries = await postgres();
      return await queries.pg.transaction((tx) => work(connection(queries, tx)));
    },
    async close() {
      clearInterval(timer);
      await (await running)?.pg.close();
    },
  };
}

/** Made under another name, so that a start which is killed leaves no half of a database. */
async function createCluster(dir: string): Promise<void> {
  const draft = `${dir}.new`;
  rmSync(draft, { recursive: true, force: true });
  Deno.mkdirSync(draft, { mode: 0o700 });
  const seed = join(dirname(assetPath("pglite.data")), SEED_FILE);
  if (existsSync(seed)) {
    await extract({ file: seed, cwd: draft, preserveOwner: false });
  } else await (await startPostgres({ dataDir: draft })).close();
  const names = ["", ...readdirSync(draft, { recursive: true, encoding: "utf8" })];
  // Several at once share a flush of the disk.
  await Promise.all(Array.from({ length: 16 }, async () => {
    while (names.length > 0) {
      using file = await Deno.open(join(draft, names.pop()!));
      await file.sync();
    }
  }));
  Deno.renameSync(draft, dir);
  syncPath(dirname(dir));
}

/** The content of `SEED_FILE`. */
export async function emptyCluster(): Promise<Uint8Array> {
  const dir = Deno.makeTempDirSync({ prefix: "crucible-seed-" });
  try {
    await (await startPostgres({ dataDir: dir })).close();
    return await new Response(create({ cwd: dir, gzip: true, portable: true }, readdirSync(dir)))
      .bytes();
  } finally {
    rmSync(dir, { recursive: true });
  }
}

function connection(queries: PreparedQueries, tx?: Transaction): Connection {
  const { pg } = queries;
  // Queries here wait for no I/O, so a long series of them would starve every socket.
  const yielding = async <T>(result: Promise<T>) => await nextTurn(await result);
  return {
    async query(text, params) {
      const run = () => pg._checkReady().then(() => queries.run(text, params));
      return await yielding(tx ? run() : pg._runExclusiveTransaction(run));
    },
    // It may change the columns that a prepared query gives.
    script: (text) => yielding((tx ?? pg).exec(text).finally(() => queries.forget())),
  };
}

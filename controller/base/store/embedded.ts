// Postgres inside this process. Its folder must have one owner: the caller holds the data folder.

import { Buffer } from "node:buffer";
import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { PGlite, type PGliteOptions, type Transaction } from "@electric-sql/pglite";
import { assetPath } from "../../../engine/base/assets.ts";
import { type Connection, type Driver, INT8, isoTime, TIMESTAMPTZ } from "./database.ts";

/** The next start replays the log since the last checkpoint, and no background process makes one. */
const CHECKPOINT_MS = 60_000;
/** An empty cluster among a build's assets, which loads six times faster than initdb runs. */
export const SEED_FILE = "empty_cluster.tar.gz";

export async function embeddedDriver(dir: string): Promise<Driver> {
  if (!existsSync(dir)) await createCluster(dir);
  const pg = await start({ dataDir: dir });
  const timer = setInterval(() => pg.exec("checkpoint").catch(() => {}), CHECKPOINT_MS);
  return {
    kind: "embedded",
    ...connection(pg),
    transaction: (work) => pg.transaction((tx) => work(connection(tx))),
    close() {
      clearInterval(timer);
      return pg.close();
    },
  };
}

/** Made under another name, so that a start which is killed leaves no half of a database. */
async function createCluster(dir: string): Promise<void> {
  const draft = `${dir}.new`;
  rmSync(draft, { recursive: true, force: true });
  const seed = join(dirname(assetPath("pglite.data")), SEED_FILE);
  const loadDataDir = existsSync(seed) ? new Blob([await Deno.readFile(seed)]) : undefined;
  await (await start({ dataDir: draft, loadDataDir })).close();
  Deno.renameSync(draft, dir);
}

/** The content of `SEED_FILE`. */
export async function emptyCluster(): Promise<Uint8Array> {
  const pg = await start({});
  const archive = await (await pg.dumpDataDir("gzip")).bytes();
  await pg.close();
  return archive;
}

async function start(options: PGliteOptions): Promise<PGlite> {
  const wasm = async (name: "pglite.wasm" | "initdb.wasm") =>
    await WebAssembly.compile(await Deno.readFile(assetPath(name)));
  return await PGlite.create({
    pgliteWasmModule: await wasm("pglite.wasm"),
    initdbWasmModule: await wasm("initdb.wasm"),
    fsBundle: new Blob([await Deno.readFile(assetPath("pglite.data"))]),
    parsers: { [INT8]: Number, [TIMESTAMPTZ]: isoTime, [BYTEA]: fromHex },
    serializers: { [BYTEA]: toHex },
    ...options,
  });
}

// PGlite's own conversions go a byte at a time, and were most of the cost of reading a log.
const BYTEA = 17;
const fromHex = (text: string) => new Uint8Array(Buffer.from(text.slice(2), "hex"));
const toHex = (bytes: Uint8Array) => `\\x${Buffer.from(bytes).toString("hex")}`;

function connection(pg: PGlite | Transaction): Connection {
  return {
    async query(text, params) {
      const { rows } = await pg.query(text, params);
      // Queries here wait for no I/O, so a long series of them would starve every socket.
      await nextTurn();
      return rows;
    },
    script: (text) => pg.exec(text),
  };
}

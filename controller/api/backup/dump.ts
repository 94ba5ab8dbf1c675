import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { UserError } from "../../../dsl/errors.ts";
import { VERSION } from "../../../engine/base/version.ts";
import type { Database } from "../../base/store/database.ts";
import { raw, sql } from "../../base/store/sql.ts";
import { listSequences, listTables, type Table } from "./catalog.ts";
import { FORMAT, type Header, sealed, type Section } from "./format.ts";

const BATCH_BYTES = 8 * 2 ** 20;
const BATCH_ROWS = 1000;

/** One snapshot, in text that reads back the same whatever a server's own settings are. */
const SETTINGS = `
  set transaction isolation level repeatable read, read only;
  set local datestyle = 'ISO';
  set local intervalstyle = 'postgres';
  set local timezone = 'UTC';
  set local bytea_output = 'hex';
  set local extra_float_digits = 3`;

/** Writes the database, as it is at one moment, to a file that only its owner can read. */
export function dump(db: Database, path: string, signal?: AbortSignal): Promise<void> {
  return db.transaction(async () => {
    await db.script(SETTINGS);
    // An embedded database answers nobody else meanwhile, so speed counts for more than size.
    const gzip = createGzip({ level: 1 });
    await pipeline(sealed(batches(db)), gzip, createWriteStream(path, { mode: 0o600 }), { signal });
  });
}

async function* batches(db: Database): AsyncGenerator<string[]> {
  const tables = await listTables(db);
  if (!tables.some(({ name }) => name === "migrations")) {
    throw new UserError("there is nothing to back up: no controller has used this database");
  }
  const applied = await db.rows<{ name: string }>(sql`select name from migrations order by name`);
  const header: Header = {
    crucible_backup: FORMAT,
    crucible_version: VERSION,
    created_at: new Date().toISOString(),
    migrations: applied.map(({ name }) => name),
    sequences: await listSequences(db),
  };
  yield [JSON.stringify(header)];
  for (const table of tables) {
    const section: Section = { table: table.name, columns: table.columns.map(({ name }) => name) };
    yield [JSON.stringify(section)];
    yield* readRows(db, table);
  }
}

async function* readRows(db: Database, table: Table): AsyncGenerator<string[]> {
  const next = raw(`fetch ${await rowsPerBatch(db, table)} from backup`);
  const cells = table.columns.map(({ name }) => `${name}::text`);
  await db.script(`declare backup no scroll cursor for
    select array_to_json(array[${cells}])::text as line from only ${table.name}`);
  while (true) {
    const rows = await db.rows<{ line: string }>(next);
    if (rows.length === 0) break;
    yield rows.map(({ line }) => line);
  }
  await db.script("close backup");
}

/** As many as keeps a batch of the table's widest rows small. */
async function rowsPerBatch(db: Database, { name, columns }: Table): Promise<number> {
  const sizes = columns.map(({ name, type }) => {
    const measure = type === "bytea" || type === "text" ? "octet_length" : "pg_column_size";
    return `coalesce(${measure}(${name}), 0)`;
  });
  const [{ widest }] = await db.rows<{ widest: number }>(
    raw(`select coalesce(max(${sizes.join(" + ")}), 1) as widest from ${name}`),
  );
  return Math.min(BATCH_ROWS, Math.ceil(BATCH_BYTES / widest));
}

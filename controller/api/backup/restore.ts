import { UserError } from "../../../dsl/errors.ts";
import type { Database } from "../../base/store/database.ts";
import { migrate } from "../../base/store/migrate.ts";
import { MIGRATIONS } from "../../base/store/migrations/mod.ts";
import { raw, type Sql, sql } from "../../base/store/sql.ts";
import { listForeignKeys, listSequences, listTables, type Table } from "./catalog.ts";
import {
  type Contents,
  type Header,
  inspectBackup,
  isRow,
  newer,
  type Section,
  verifiedLines,
} from "./format.ts";

const BATCH_CHARACTERS = 2 ** 21;

export interface Restored extends Contents {
  /** Tables in the backup that no migration makes: another program's, in a shared database. */
  skipped: string[];
}

/** Fills an empty database, all or nothing. `open` is called only once the file has proved sound. */
export async function restore(
  path: string,
  open: () => Promise<Database>,
  migrations = MIGRATIONS,
): Promise<Restored> {
  const contents = await inspectBackup(path);
  const { header } = contents;
  if (header.migrations.some((name) => !Object.hasOwn(migrations, name))) throw newer(path, header);
  const then = Object.entries(migrations).filter(([name]) => header.migrations.includes(name));
  await using db = await open();
  return await db.exclusively("migrations", async () => {
    await requireEmpty(db);
    await migrate(db, Object.fromEntries(then));
    const tables = await listTables(db);
    const skipped = await withoutRules(db, tables, async () => {
      // A migration may have put in rows, which the backup holds as they later became.
      await db.script(`truncate ${tables.map(({ name }) => name)}`);
      return await load(db, tables, path);
    });
    await setSequences(db, header);
    await migrate(db, migrations);
    await db.script(`analyze ${(await listTables(db)).map(({ name }) => name)}`);
    return { ...contents, skipped };
  });
}

async function requireEmpty(db: Database): Promise<void> {
  const { length } = await listTables(db);
  if (length === 0) return;
  const fix = db.kind === "embedded" ? "give --data-dir a new folder" : "create a new database";
  throw new UserError(
    `cannot restore: the target database is not empty (tables: ${length}). ` +
      `Nothing was changed; ${fix} and restore into that.`,
  );
}

/** Rows can then come in any order. Putting the foreign keys back checks every one of them. */
async function withoutRules<T>(db: Database, tables: Table[], work: () => Promise<T>): Promise<T> {
  const keys = await listForeignKeys(db);
  const alter = (changes: string[]) =>
    db.script(changes.map((it) => `alter table ${it};`).join(""));
  await alter([
    ...keys.map(({ table, name }) => `${table} drop constraint ${name}`),
    ...tables.map(({ name }) => `${name} disable trigger user`),
  ]);
  const result = await work();
  await alter([
    ...keys.map(({ table, name, definition }) => `${table} add constraint ${name} ${definition}`),
    ...tables.map(({ name }) => `${name} enable trigger user`),
  ]);
  return result;
}

async function load(db: Database, tables: Table[], path: string): Promise<string[]> {
  const skipped: string[] = [];
  let insert: Sql | undefined;
  let batch = "";
  const flush = async () => {
    const rows = `[${batch.slice(1)}]`;
    if (insert && batch) {
      await db.rows(sql`${insert} from jsonb_array_elements(${rows}::text::jsonb) as cells`);
    }
    batch = "";
  };
  const lines = verifiedLines(path);
  await lines.next();
  for await (const line of lines) {
    if (isRow(line)) {
      if ((batch += `,${line}`).length > BATCH_CHARACTERS) await flush();
      continue;
    }
    await flush();
    const section: Section = JSON.parse(line);
    const table = tables.find(({ name }) => name === section.table);
    if (!table) skipped.push(section.table);
    insert = table && insertion(table, section);
  }
  await flush();
  return skipped;
}

/** Only names from the target's own catalog reach the statement, never the file's. */
function insertion(table: Table, section: Section): Sql {
  const columns = section.columns.map((wanted) => {
    const column = table.columns.find(({ name }) => name === wanted);
    if (column) return column;
    throw new UserError(`cannot restore: no migration gives ${table.name} the column ${wanted}`);
  });
  const cells = columns.map(({ type }, index) => `(cells ->> ${index})::${type}`);
  const names = columns.map(({ name }) => name);
  return raw(`insert into ${table.name} (${names}) overriding system value select ${cells}`);
}

async function setSequences(db: Database, { sequences }: Header): Promise<void> {
  for (const { name } of await listSequences(db)) {
    const value = sequences.find((saved) => saved.name === name)?.value;
    if (value) await db.rows(sql`select setval(${name}::text::regclass, ${value}::text::bigint)`);
  }
}

// What the database says about its own tables, so that a new migration needs no change here.

import type { Database } from "../../base/store/database.ts";
import { sql } from "../../base/store/sql.ts";

/** Names and types are quoted by Postgres, and safe in a statement. */
export interface Table {
  name: string;
  /** Without generated columns, which are computed again. */
  columns: { name: string; type: string }[];
}

export interface ForeignKey {
  table: string;
  name: string;
  definition: string;
}

const OURS = sql`(select oid from pg_namespace where nspname = current_schema())`;

export function listTables(db: Database): Promise<Table[]> {
  return db.rows<Table>(sql`
    select quote_ident(relname) as name, json_agg(
      json_build_object('name', quote_ident(attname), 'type', format_type(atttypid, atttypmod))
      order by attnum
    ) as columns
    from pg_class join pg_attribute on attrelid = pg_class.oid
    where relnamespace = ${OURS} and relkind = 'r'
      and attnum > 0 and not attisdropped and attgenerated = ''
    group by relname order by relname`);
}

export function listForeignKeys(db: Database): Promise<ForeignKey[]> {
  return db.rows<ForeignKey>(sql`
    select conrelid::regclass::text as table, quote_ident(conname) as name,
      pg_get_constraintdef(oid) as definition
    from pg_constraint where connamespace = ${OURS} and contype = 'f'`);
}

/** `value` is the last that was handed out, if any was. */
export function listSequences(db: Database): Promise<{ name: string; value: string | null }[]> {
  return db.rows(sql`
    select quote_ident(sequencename) as name, last_value::text as value
    from pg_sequences where schemaname = current_schema()`);
}

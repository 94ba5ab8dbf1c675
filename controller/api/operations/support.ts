// What the table's entries share: resources, pages and short text.

import * as z from "zod";
import { inColumns } from "../../../engine/base/text/format.ts";
import { OWNED, type Owned } from "../../access/teams/owned.ts";
import type { Resource, ResourceType } from "../../base/auth_types.ts";
import type { Context } from "../../base/context.ts";
import { present } from "../../base/errors.ts";
import type { Database } from "../../base/store/database.ts";
import { all, type Condition, raw, type Sql, sql } from "../../base/store/sql.ts";

export const BY_ID = z.strictObject({ id: z.string() });
export const GZIP = "application/gzip";

/** The resource that the input's `id` names in a table with `id` and `owner` columns. */
export function stored(
  type: ResourceType,
  table: string = OWNED.find((owned) => owned.type === type)!.table,
): (context: Context, input: { id: string }) => Promise<Resource> {
  return async ({ db }, { id }) => present(await findOwned(db, { type, table }, id), type, id);
}

export function findOwned(db: Database, { type, table }: Owned, id: string) {
  return db.row<Resource>(
    sql`select ${type}::text as type, id, owner from ${raw(table)} where id = ${id}`,
  );
}

export interface Page<T> {
  items: T[];
  /** The `cursor` of the next page, or null on the last. */
  next: string | null;
}

export const paging = {
  cursor: z.string().max(200).optional().describe("the `next` of the page before"),
  limit: z.int().min(1).max(200).default(50).describe("the most items to return"),
};

/** For tables whose ids are numbers. */
export const numberPaging = {
  ...paging,
  cursor: z.string().regex(/^\d{1,15}$/, "must be the `next` of a page").optional(),
};

/** `rows` is the answer to a query for `limit + 1`. */
export function page<T extends { id: string | number }>(rows: T[], limit: number): Page<T> {
  return { items: rows.slice(0, limit), next: rows[limit] ? String(rows[limit - 1].id) : null };
}

interface Listing {
  /** A query without its `where`. */
  select: Sql;
  where: Condition[];
  newestFirst?: boolean;
}

/** A page of its rows, in order of id. */
export async function readPage<T extends { id: string | number }>(
  db: Database,
  { select, where, newestFirst }: Listing,
  { cursor, limit }: { cursor?: string; limit: number },
): Promise<Page<T>> {
  const [beyond, order] = newestFirst ? [sql`<`, sql`desc`] : [sql`>`, sql`asc`];
  const wanted = all(...where, cursor && sql`id ${beyond} ${cursor}`);
  const query = sql`${select} where ${wanted} order by id ${order} limit ${limit + 1}`;
  return page(await db.rows<T>(query), limit);
}

type Cell = string | number | null | undefined;

export function columns(rows: Cell[][]): string {
  const cells = rows.map((row) => row.map((cell) => String(cell ?? "-").replace(/\s+/g, " ")));
  return inColumns(cells).join("\n");
}

/** Rows under a heading, or "none". */
export function tableText(heading: string[], rows: Cell[][]): string {
  return rows.length > 0 ? columns([heading, ...rows]) : "none";
}

export function pageText<T>(
  heading: string[],
  cells: (item: T) => Cell[],
): (page: Page<T>) => string {
  return ({ items, next }) =>
    tableText(heading, items.map(cells)) + (next ? `\nmore: --cursor ${next}` : "");
}

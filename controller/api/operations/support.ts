// What the table's entries share: resources, pages and short text.

import * as z from "zod";
import type { Principal, Resource, ResourceType } from "../../base/auth_types.ts";
import type { Context } from "../../base/context.ts";
import { notFound } from "../../base/errors.ts";
import { all, raw, type Sql, sql } from "../../base/store/sql.ts";

export const NO_INPUT = z.strictObject({});
export const BY_ID = z.strictObject({ id: z.string() });
export const GZIP = "application/gzip";

/** The resource of a list, a creation, or the platform as a whole. */
export function every(type: ResourceType): () => Resource {
  return () => ({ type });
}

/** The resource that the input's `id` names in a table with `id` and `owner` columns. */
export function stored(
  type: ResourceType,
  table: string,
): (context: Context, input: { id: string }) => Promise<Resource> {
  return async ({ db }, { id }) => {
    const row = await db.row<{ owner: Principal }>(
      sql`select owner from ${raw(table)} where id = ${id}`,
    );
    if (!row) throw notFound(type, id);
    return { type, id, owner: row.owner };
  };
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

/** A page, in order of id, of the rows of `select` that the caller may read and that pass `filter`. */
export async function visiblePage<T extends { id: string }>(
  { db, access, caller }: Context,
  { type, select, filter }: { type: ResourceType; select: Sql; filter?: Sql },
  { cursor, limit }: { cursor?: string; limit: number },
): Promise<Page<T>> {
  const where = all(await access.visible(caller, type), cursor && sql`id > ${cursor}`, filter);
  const rows = await db.rows<T>(sql`${select} where ${where} order by id limit ${limit + 1}`);
  return page(rows, limit);
}

type Cell = string | number | null | undefined;

export function columns(rows: Cell[][]): string {
  const cells = rows.map((row) => row.map((cell) => String(cell ?? "-").replace(/\s+/g, " ")));
  const widths = cells[0]?.map((_, at) => Math.max(...cells.map((row) => row[at].length)));
  return cells.map((row) => row.map((cell, at) => cell.padEnd(widths[at])).join("  ").trimEnd())
    .join("\n");
}

export function pageText<T>(
  heading: string[],
  cells: (item: T) => Cell[],
): (page: Page<T>) => string {
  return ({ items, next }) => {
    if (items.length === 0) return "none";
    return columns([heading, ...items.map(cells)]) + (next ? `\nmore: --cursor ${next}` : "");
  };
}

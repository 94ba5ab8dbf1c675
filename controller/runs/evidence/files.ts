// The files of a run's state folder, as the database holds them.

import { Buffer } from "node:buffer";
import type { Database } from "../../base/store/database.ts";
import { joined, type Sql, sql } from "../../base/store/sql.ts";

const CHUNK_BYTES = 256 * 1024;
const READ_BYTES = 4 * CHUNK_BYTES;
const ROWS_AT_ONCE = 100;
const NEWLINE = 0x0a;

export class EvidenceFile {
  readonly #rows: Sql;

  constructor(private readonly db: Database, readonly runId: string, readonly path: string) {
    this.#rows = sql`evidence_chunks where run_id = ${runId} and path = ${path}`;
  }

  /** Nothing if there is no such file. */
  async size(): Promise<number | undefined> {
    const last = await this.db.row<{ end: number }>(
      sql`select start + size as end from ${this.#rows} order by start desc limit 1`,
    );
    return last?.end;
  }

  /** `start` must be the file's size. */
  async append(start: number, bytes: Uint8Array): Promise<void> {
    const writer = new FileWriter(this.db, this.runId);
    await writer.write(this.path, [bytes], start);
    await writer.flush();
  }

  /** Drops everything from `size` on. */
  async truncate(size: number): Promise<void> {
    await this.db.rows(sql`delete from ${this.#rows} and start >= ${size}`);
    const kept = sql`(${size}::bigint - start)::integer`;
    await this.db.rows(sql`
      update evidence_chunks set size = ${kept}, data = substr(data, 1, ${kept})
      where run_id = ${this.runId} and path = ${this.path} and start + size > ${size}`);
  }

  async read(offset: number, length: number): Promise<Buffer<ArrayBuffer>> {
    const chunks = await this.db.rows<{ start: number; data: Uint8Array }>(sql`
      select start, data from ${this.#rows} and start > ${offset - CHUNK_BYTES}
        and start + size > ${offset} and start < ${offset + length} order by start`);
    const skip = offset - (chunks[0]?.start ?? offset);
    return Buffer.concat(chunks.map(({ data }) => data)).subarray(skip, skip + length);
  }

  /** From `offset` to wherever the file ends by then. */
  async *pieces(offset = 0): AsyncGenerator<Buffer<ArrayBuffer>> {
    while (true) {
      const piece = await this.read(offset, READ_BYTES);
      if (piece.length > 0) yield piece;
      if (piece.length < READ_BYTES) return;
      offset += piece.length;
    }
  }

  /** Whole lines from `offset` on, each with the offset of the next. */
  async *lines(offset = 0): AsyncGenerator<{ line: string; next: number }> {
    let rest: Buffer = Buffer.alloc(0);
    for await (const piece of this.pieces(offset)) {
      rest = Buffer.concat([rest, piece]);
      for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
        offset += end + 1;
        yield { line: rest.toString("utf8", 0, end), next: offset };
        rest = rest.subarray(end + 1);
      }
    }
  }

  async bytes(): Promise<Buffer<ArrayBuffer>> {
    return Buffer.concat(await Array.fromAsync(this.pieces()));
  }
}

/** Writes files of a run, many small ones to a statement, since each commit waits for the disk. */
export class FileWriter {
  #rows: Sql[] = [];
  #bytes = 0;

  constructor(private readonly db: Database, private readonly runId: string) {}

  async write(
    path: string,
    content: AsyncIterable<Uint8Array> | Uint8Array[],
    start = 0,
  ): Promise<void> {
    let held: Buffer = Buffer.alloc(0);
    for await (const piece of content) {
      held = Buffer.concat([held, piece]);
      for (; held.length >= CHUNK_BYTES; start += CHUNK_BYTES) {
        await this.#add(path, start, held.subarray(0, CHUNK_BYTES));
        held = held.subarray(CHUNK_BYTES);
      }
    }
    if (held.length > 0 || start === 0) await this.#add(path, start, held);
  }

  async flush(): Promise<void> {
    const rows = this.#rows.splice(0);
    this.#bytes = 0;
    if (rows.length === 0) return;
    // An empty file has a row at 0.
    await this.db.rows(sql`
      insert into evidence_chunks (run_id, path, start, size, data) values ${joined(rows)}
      on conflict (run_id, path, start) do update set size = excluded.size, data = excluded.data`);
  }

  async #add(path: string, start: number, data: Uint8Array): Promise<void> {
    this.#rows.push(sql`(${joined([this.runId, path, start, data.length, data])})`);
    this.#bytes += data.length;
    if (this.#bytes >= CHUNK_BYTES || this.#rows.length >= ROWS_AT_ONCE) await this.flush();
  }
}

export interface StoredFile {
  /** Relative to the folder that was listed. */
  path: string;
  size: number;
}

export function listFiles(db: Database, runId: string, folder: string): Promise<StoredFile[]> {
  return db.rows(sql`
    select substr(path, char_length(${folder}) + 2) as path, sum(size) as size
    from evidence_chunks where ${under(runId, folder)} group by evidence_chunks.path order by 1`);
}

export async function folderSize(db: Database, runId: string, folder: string): Promise<number> {
  const total = await db.row<{ size: number }>(
    sql`select coalesce(sum(size), 0) as size from evidence_chunks where ${under(runId, folder)}`,
  );
  return total!.size;
}

/** Removes a file, or a folder with all that it holds. */
export async function removePath(db: Database, runId: string, path: string): Promise<void> {
  await db.rows(sql`
    delete from evidence_chunks
    where (run_id = ${runId} and path = ${path}) or (${under(runId, path)})`);
}

/**
 * Each of `paths` under `folder` takes the place of its namesake outside. No join finds them: with
 * statistics from before the run, the planner would compare every file with every other.
 */
export async function liftFiles(
  db: Database,
  runId: string,
  folder: string,
  paths: string[],
): Promise<void> {
  await db.rows(sql`
    delete from evidence_chunks where run_id = ${runId} and path = any(${paths}::text[])`);
  await db.rows(sql`
    update evidence_chunks set path = substr(path, char_length(${folder}) + 2)
    where ${under(runId, folder)}`);
}

/** `0` is the character after `/`. */
function under(runId: string, folder: string): Sql {
  return sql`run_id = ${runId} and path > ${`${folder}/`} and path < ${`${folder}0`}`;
}

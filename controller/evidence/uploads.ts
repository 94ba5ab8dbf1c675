// Evidence that travels whole, as a gzipped file or tar.

import { Buffer } from "node:buffer";
import { create, WriteEntry } from "tar";
import { messageOf, UserError } from "../../dsl/errors.ts";
import { EVIDENCE, type EvidenceKind } from "../../engine/evidence/protocol.ts";
import { checkedEntries, limited } from "../archives.ts";
import { notFound } from "../errors.ts";
import type { Database } from "../store/database.ts";
import { sha256 } from "../store/ids.ts";
import { sql, values } from "../store/sql.ts";
import { CHUNK_BYTES, EvidenceFile, listFiles, removePath } from "./files.ts";
import { forgetFold } from "./journal.ts";

type Bytes = ReadableStream<Uint8Array>;

export interface Upload {
  kind: EvidenceKind;
  digest: string;
  bytes: number;
}

/** Replaces what the run had of this kind. A body that is refused leaves that as it was. */
export async function storeUpload(
  db: Database,
  runId: string,
  kind: EvidenceKind,
  body: Bytes,
): Promise<Upload> {
  const packed = await new Response(limited(body, EVIDENCE[kind].limitBytes, kind)).bytes();
  const seen = new Set<string>();
  for await (const { path, content } of filesIn(packed, kind)) {
    if (seen.size === seen.add(path).size) throw new UserError(`the archive has ${path} twice`);
    await content.pipeTo(new WritableStream()).catch(refuseContent);
  }
  // No transaction: on the embedded database it would hold up every other request.
  await db.rows(sql`delete from evidence_uploads where run_id = ${runId} and kind = ${kind}`);
  await removePath(db, runId, EVIDENCE[kind].path);
  for await (const { path, content } of filesIn(packed, kind)) {
    await store(new EvidenceFile(db, runId, path), content);
  }
  if (kind === "run-session") forgetFold(runId);
  const upload = { kind, digest: sha256(packed), bytes: packed.length };
  const row = values({ run_id: runId, ...upload });
  await db.rows(sql`insert into evidence_uploads ${row} on conflict do nothing`);
  return upload;
}

export async function hasUpload(db: Database, runId: string, kind: EvidenceKind): Promise<boolean> {
  const found = sql`select 1 from evidence_uploads where run_id = ${runId} and kind = ${kind}`;
  return await db.row(found) !== undefined;
}

export async function readUpload(db: Database, runId: string, kind: EvidenceKind): Promise<Bytes> {
  const { path, folder } = EVIDENCE[kind];
  const file = new EvidenceFile(db, runId, path);
  const exists = folder ? await hasUpload(db, runId, kind) : await file.size() !== undefined;
  if (!exists) throw notFound(`${kind} of the run`, runId);
  if (!folder) return ReadableStream.from(file.pieces()).pipeThrough(new CompressionStream("gzip"));
  const members = [new WriteEntry({ path: "./", type: "Directory", mode: 0o755 })];
  for (const member of await listFiles(db, runId, path)) {
    const content = await new EvidenceFile(db, runId, `${path}/${member.path}`).bytes();
    members.push(new WriteEntry({ path: member.path, mode: 0o644 }, content));
  }
  return create({ gzip: true }, members);
}

async function* filesIn(
  packed: Uint8Array<ArrayBuffer>,
  kind: EvidenceKind,
): AsyncGenerator<{ path: string; content: Bytes }> {
  const { path: root, folder, limitBytes } = EVIDENCE[kind];
  if (!folder) {
    const plain = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
    return yield { path: root, content: limited(plain, limitBytes, `the unpacked ${kind}`) };
  }
  for await (const { path, entry } of checkedEntries(packed, limitBytes)) {
    if (entry.type === "Directory") continue;
    if (entry.type !== "File") throw new UserError(`the archive's ${path} is not a regular file`);
    yield { path: `${root}/${path}`, content: entry.body ?? new Blob().stream() };
  }
}

function refuseContent(error: unknown): never {
  if (error instanceof UserError) throw error;
  throw new UserError(`the body is not whole gzip data: ${messageOf(error)}`);
}

async function store(file: EvidenceFile, content: Bytes): Promise<void> {
  let [start, size, held] = [0, 0, [] as Uint8Array[]];
  for await (const piece of content) {
    held.push(piece);
    if ((size += piece.length) - start < CHUNK_BYTES) continue;
    await file.append(start, Buffer.concat(held));
    [start, held] = [size, []];
  }
  if (size > start || size === 0) await file.append(start, Buffer.concat(held));
}

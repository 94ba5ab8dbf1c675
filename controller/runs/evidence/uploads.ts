// Evidence that travels whole, as a gzipped file or tar.

import { create, WriteEntry } from "tar";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import {
  DIFFS_DIR,
  EVIDENCE,
  type EvidenceKind,
} from "../../../engine/runtime/evidence/protocol.ts";
import { FILES_DIR } from "../../../engine/journal/layout.ts";
import { checkedEntries, limited } from "../../base/archives.ts";
import { ApiError, notFound, tooLarge } from "../../base/errors.ts";
import type { Database } from "../../base/store/database.ts";
import { sha256 } from "../../base/store/ids.ts";
import { sql, values } from "../../base/store/sql.ts";
import { EvidenceFile, FileWriter, folderSize, liftFiles, listFiles, removePath } from "./files.ts";
import { forgetFold } from "./journal.ts";

type Bytes = ReadableStream<Uint8Array>;
type Member = { path: string; content: Bytes };

const RESULT_LIMITS = {
  [FILES_DIR]: EVIDENCE["run-files"].limitBytes,
  [DIFFS_DIR]: EVIDENCE["run-commits"].limitBytes,
};
const RESULT_DIRS = Object.keys(RESULT_LIMITS);

export interface Upload {
  kind: EvidenceKind;
  digest: string;
  bytes: number;
}

/** Where an upload lies until it is whole. */
export const INCOMING_DIR = "incoming";

/** Replaces what the run had of this kind. A body that is refused leaves that as it was. */
export async function storeUpload(
  db: Database,
  runId: string,
  kind: EvidenceKind,
  body: Bytes,
): Promise<Upload> {
  const packed = await new Response(limited(body, EVIDENCE[kind].limitBytes, kind)).bytes();
  const upload = { kind, digest: sha256(packed), bytes: packed.length };
  // Runs that start from the same files share one copy of them, which therefore never changes.
  if (kind === "run-base" && await hasUpload(db, runId, kind)) return upload;
  const isShared = kind === "run-base" &&
    await db.row(
      sql`select from evidence_uploads where kind = 'run-base' and digest = ${upload.digest}`,
    );
  await receive(db, runId, isShared ? [] : filesIn(packed, kind), async (lift) => {
    await removePath(db, runId, EVIDENCE[kind].path);
    await lift();
    await db.rows(sql`
      insert into evidence_uploads ${values({ run_id: runId, ...upload })}
      on conflict (run_id, kind) do update set digest = excluded.digest, bytes = excluded.bytes`);
  });
  if (kind === "run-session") forgetFold(runId);
  return upload;
}

/** Adds a tar of tasks' files and diffs to those that the run has, each in place of its namesake. */
export async function addResults(db: Database, runId: string, body: Bytes): Promise<void> {
  const { limitBytes } = EVIDENCE["run-files"];
  const packed = await new Response(limited(body, limitBytes, "the archive")).bytes();
  async function* results(): AsyncGenerator<Member> {
    for await (const member of unpackMembers(packed, limitBytes)) {
      if (RESULT_DIRS.some((dir) => member.path.startsWith(`${dir}/`))) yield member;
      else throw new UserError(`the archive's ${member.path} is outside ${RESULT_DIRS.join(", ")}`);
    }
  }
  await receive(db, runId, results(), async (lift) => {
    await lift();
    for (const [dir, limit] of Object.entries(RESULT_LIMITS)) {
      if (await folderSize(db, runId, dir) > limit) {
        throw tooLarge(`the folder ${dir} of the run`, limit);
      }
    }
  });
}

/**
 * Readers see all of an upload or none of it. Only `commit` is a transaction, since a long one
 * would hold up every other request to the embedded database.
 */
async function receive(
  db: Database,
  runId: string,
  members: AsyncIterable<Member> | Member[],
  commit: (lift: () => Promise<void>) => Promise<void>,
): Promise<void> {
  const folder = `${INCOMING_DIR}/${crypto.randomUUID()}`;
  const writer = new FileWriter(db, runId);
  const seen = new Set<string>();
  try {
    for await (const { path, content } of members) {
      if (seen.has(path)) throw new UserError(`the archive has ${path} twice`);
      seen.add(path);
      await writer.write(`${folder}/${path}`, readable(content));
    }
    await writer.flush();
    await db.transaction(async () => {
      const live =
        sql`select 1 from runs where id = ${runId} and status = 'running' for no key update`;
      if (!await db.row(live)) throw new ApiError(409, `the run ${runId} has ended`);
      await commit(() => liftFiles(db, runId, folder, [...seen]));
    });
  } catch (error) {
    await removePath(db, runId, folder);
    throw error;
  }
}

export async function hasUpload(db: Database, runId: string, kind: EvidenceKind): Promise<boolean> {
  const found = sql`select 1 from evidence_uploads where run_id = ${runId} and kind = ${kind}`;
  return await db.row(found) !== undefined;
}

/** What retention leaves. */
export const LASTING: EvidenceKind[] = ["run-result", "run-base"];

/** The run under whose id the files that `runId` started from are stored, if they are. */
export async function holderOfBase(db: Database, runId: string): Promise<string | undefined> {
  const holder = await db.row<{ run_id: string }>(sql`
    select run_id from evidence_uploads as same
    where kind = 'run-base'
      and digest = (select digest from evidence_uploads where (run_id, kind) = (${runId}, 'run-base'))
      and exists (select from evidence_chunks
        where run_id = same.run_id and starts_with(path, ${EVIDENCE["run-base"].path}))
    limit 1`);
  return holder?.run_id;
}

export async function readUpload(db: Database, id: string, kind: EvidenceKind): Promise<Bytes> {
  const runId = kind === "run-base" && await holderOfBase(db, id) || id;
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
): AsyncGenerator<Member> {
  const { path: root, folder, limitBytes } = EVIDENCE[kind];
  if (!folder) {
    const plain = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
    return yield { path: root, content: limited(plain, limitBytes, `the unpacked ${kind}`) };
  }
  for await (const { path, content } of unpackMembers(packed, limitBytes)) {
    yield { path: `${root}/${path}`, content };
  }
}

async function* unpackMembers(packed: Uint8Array, limitBytes: number): AsyncGenerator<Member> {
  for await (const { path, entry } of checkedEntries(packed, limitBytes)) {
    if (entry.type === "Directory") continue;
    if (entry.type !== "File") throw new UserError(`the archive's ${path} is not a regular file`);
    yield { path, content: entry.body ?? new Blob().stream() };
  }
}

/** Content that cannot be read is the sender's fault. */
async function* readable(content: Bytes): AsyncGenerator<Uint8Array> {
  try {
    yield* content;
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`the body is not whole gzip data: ${messageOf(error)}`);
  }
}

// Packs are stored by digest and never change, so a run always has the one it was launched with.

import { join } from "node:path";
import { checkedEntries } from "../../base/archives.ts";
import type { Principal } from "../../base/auth_types.ts";
import type { Controller } from "../../base/context.ts";
import { notFound, present, tooLarge } from "../../base/errors.ts";
import type { Database } from "../../base/store/database.ts";
import { sha256 } from "../../base/store/ids.ts";
import { sql, values } from "../../base/store/sql.ts";
import { inspectPack, MAX_PACK_BYTES, MAX_UNPACKED_BYTES, scratchFolder } from "./inspect.ts";
import type { PackDescription } from "../../base/pack_types.ts";

const KEPT_COMPILATIONS = 64;

const compilations = new Map<string, PackDescription>();

export interface StoredPack {
  digest: string;
  description: PackDescription;
}

/** Checks that a folder or a gzipped tar is a pack that compiles, and stores it. */
export async function storePack(
  controller: Controller,
  source: string | ReadableStream<Uint8Array>,
): Promise<StoredPack> {
  await using scratch = scratchFolder(controller);
  const [upload, archiveTo] = [join(scratch.path, "upload"), join(scratch.path, "pack.tar.gz")];
  if (typeof source !== "string") await Deno.writeFile(upload, source);
  const place = typeof source === "string"
    ? { dir: source }
    : { archive: upload, dir: `${upload}.dir` };
  const description = await inspectPack(controller, scratch.path, { ...place, archiveTo });
  const archive = await Deno.readFile(archiveTo);
  if (archive.length > MAX_PACK_BYTES) throw tooLarge("the gzipped pack", MAX_PACK_BYTES);
  const digest = sha256(archive);
  await controller.db.rows(sql`
    insert into packs ${values({ digest, archive, description })}
    on conflict (digest) do update set description = excluded.description, stored_at = now()`);
  return { digest, description };
}

export async function packArchive(db: Database, digest: string): Promise<Uint8Array> {
  const pack = await db.row<{ archive: Uint8Array }>(
    sql`select archive from packs where digest = ${digest}`,
  );
  return present(pack, "pack", digest).archive;
}

/** As it was compiled when it was stored: with defaults, and stand-ins for required parameters. */
export async function packDescription(db: Database, digest: string): Promise<PackDescription> {
  const pack = await db.row<{ description: PackDescription }>(
    sql`select description from packs where digest = ${digest}`,
  );
  return present(pack, "pack", digest).description;
}

interface Pinned {
  owner: Principal;
  pack_digest: string;
  description: PackDescription;
}

/** The pack that a playbook has now. */
export async function pinnedPack(db: Database, playbook: string): Promise<Pinned> {
  const pinned = await db.row<Pinned>(sql`
    select owner, pack_digest, packs.description
    from playbooks join packs on digest = pack_digest where id = ${playbook}`);
  return present(pinned, "playbook", playbook);
}

/** The pack as a run with these parameters would compile it. */
export async function compilePack(
  controller: Controller,
  digest: string,
  params?: Record<string, string>,
): Promise<PackDescription> {
  const key = sha256(JSON.stringify([digest, params]));
  if (compilations.has(key)) return compilations.get(key)!;
  await using scratch = scratchFolder(controller);
  const archive = join(scratch.path, "pack.tar.gz");
  await Deno.writeFile(archive, await packArchive(controller.db, digest));
  const job = { archive, dir: `${archive}.dir`, params };
  const description = await inspectPack(controller, scratch.path, job);
  if (compilations.size >= KEPT_COMPILATIONS) {
    compilations.delete(compilations.keys().next().value!);
  }
  compilations.set(key, description);
  return description;
}

export async function packFile(db: Database, digest: string, wanted: string): Promise<Blob> {
  const archive = await packArchive(db, digest);
  for await (const { path, entry } of checkedEntries(archive, MAX_UNPACKED_BYTES)) {
    if (path === wanted && entry.type === "File") return await entry.blob();
  }
  throw notFound("file", wanted);
}

// Large files in a result: build products that it can do without, and data that Git LFS holds.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { digestOfFile, linkOrCopy } from "../files.ts";
import { GITLINK } from "../git/objects.ts";
import type { Plumbing } from "../git/plumbing.ts";
import { dropPassing, type KeptCommit, type Sifted } from "./replay.ts";

/** GitHub warns of a file above this size, and refuses a history with one of twice that. */
const LARGE_BYTES = 50 * 1024 * 1024;
const MAX_POINTER_BYTES = 1024;
const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})$/gm;

/** The commits without large files that later ones replace or delete, and the large ones that stay. */
export async function dropPassingLargeFiles(
  plumbing: Plumbing,
  commits: KeptCommit[],
): Promise<Sifted> {
  const sizes = await blobSizes(plumbing, commits);
  return dropPassing(commits, ({ id }) => (sizes.get(id) ?? 0) > LARGE_BYTES);
}

/** Gives the LFS folder `to` the data that the commits point at. */
export async function copyLfsData(
  plumbing: Plumbing,
  commits: KeptCommit[],
  { from, to }: { from?: string; to?: string },
): Promise<void> {
  if (!from || !to || from === to) return;
  const sizes = await blobSizes(plumbing, commits);
  const small = [...sizes.keys()].filter((id) => sizes.get(id)! < MAX_POINTER_BYTES);
  const texts = await plumbing.readBlobs(small, String);
  for (const [, id] of texts.values().flatMap((text) => text.matchAll(POINTER))) {
    const [source, target] = [from, to].map((dir) =>
      join(dir, "objects", id.slice(0, 2), id.slice(2, 4), id)
    );
    if (existsSync(target) || !existsSync(source) || digestOfFile(source) !== id) continue;
    Deno.mkdirSync(dirname(target), { recursive: true });
    linkOrCopy(source, target);
  }
}

async function blobSizes(plumbing: Plumbing, commits: KeptCommit[]): Promise<Map<string, number>> {
  const stdin = commits.flatMap(({ changes }) => changes)
    .filter(({ mode }) => mode.startsWith("1") && mode !== GITLINK).map(({ id }) => `${id}\n`).join(
      "",
    );
  if (!stdin) return new Map();
  const rows = await plumbing.text(["cat-file", "--batch-check=%(objectname) %(objectsize)"], {
    stdin,
  });
  return new Map(
    rows.split("\n").map((row) => row.split(" ")).map(([id, size]) => [id, Number(size)]),
  );
}

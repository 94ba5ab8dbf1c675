// A result that leaves its workspace, as Git packs. One has the commits, with all that it takes to
// show, push or adopt them. The other has the files that they started from, which only a copy of the
// final tree needs, and which many runs have in common.

import { renameSync } from "node:fs";
import { join } from "node:path";
import type { Processes } from "../../../base/process/mod.ts";
import { remove } from "../files.ts";
import { GITLINK } from "../git/objects.ts";
import { Plumbing } from "../git/plumbing.ts";
import { baseConfig, Repository } from "../git/repository.ts";
import { keptCommits } from "./replay.ts";
import type { Replayed } from "./result.ts";
import { UserError } from "../../../../dsl/errors.ts";

export const PACK_FILE = "objects.pack";

type Range = Pick<Replayed, "base" | "head">;

/** These two write `PACK_FILE` in `dir`, and give its size. */
export async function packCommits(
  plumbing: Plumbing,
  { base, head, commits }: Replayed,
  dir: string,
): Promise<number> {
  const list = (...args: string[]) =>
    plumbing.text(["rev-list", "--objects", "--no-object-names", ...args]);
  const changed = commits.flatMap(({ changes }) => changes).filter(({ mode }) => mode !== GITLINK)
    .flatMap(({ id, was = "" }) => [id, was]).filter((id) => /[^0]/.test(id));
  const ids = [await list("--no-walk", "--filter=blob:none", base), await list(`${base}..${head}`)];
  return await pack(plumbing, [...ids, ...await present(plumbing, changed)], dir);
}

export async function packBase(plumbing: Plumbing, { base }: Range, dir: string): Promise<number> {
  const files = (await plumbing.list(base)).filter(({ mode }) => mode !== GITLINK);
  return await pack(plumbing, files.map(({ id }) => id), dir);
}

/** A deleted submodule's id names a commit of another repository. */
async function present(plumbing: Plumbing, ids: string[]): Promise<string[]> {
  const stdin = ids.map((id) => `${id}\n`).join("");
  const rows = await plumbing.text(["cat-file", "--batch-check"], { stdin });
  return rows.match(/^\w+(?= blob )/gm) ?? [];
}

/** With one thread, the same objects give the same bytes. */
async function pack(plumbing: Plumbing, ids: string[], dir: string): Promise<number> {
  // Git can only rename its pack within one disk, and `dir` may be on another.
  const draft = Deno.makeTempDirSync({ dir: plumbing.repository.objects.dir, prefix: "tmp_" });
  try {
    const stdin = ids.filter(Boolean).map((id) => `${id}\n`).join("");
    const args = ["pack-objects", "-q", "--threads=1", join(draft, "p")];
    const name = await plumbing.text(args, { stdin });
    Deno.mkdirSync(dir, { recursive: true });
    remove(`${dir}.part`);
    Deno.copyFileSync(join(draft, `p-${name}.pack`), `${dir}.part`);
    renameSync(`${dir}.part`, join(dir, PACK_FILE));
  } finally {
    remove(draft);
  }
  return Deno.statSync(join(dir, PACK_FILE)).size;
}

/** A repository in `dir`, whose branch `result` ends at `head`. */
export async function openPacked(
  dir: string,
  { base, head }: Range,
  packs: Uint8Array[],
  processes: Processes,
): Promise<Plumbing> {
  if (![base, head].every((id) => /^[\da-f]{40,64}$/.test(id))) {
    throw new UserError("the stored result is damaged: it does not name its commits");
  }
  const { gitDir } = Repository.create(dir);
  Deno.writeTextFileSync(join(gitDir, "config"), baseConfig(head.length > 40 ? "sha256" : "sha1"));
  const plumbing = new Plumbing(join(dir, "git"), dir, new Repository(gitDir), processes);
  for (const stdin of packs) await plumbing.text(["index-pack", "--stdin"], { stdin });
  const header = (await plumbing.text(["cat-file", "commit", base])).split("\n\n")[0];
  if (/^parent /m.test(header)) plumbing.ensure("shallow", `${base}\n`);
  plumbing.ensure("refs/heads/result", `${head}\n`);
  // The result's own attributes must not make a copy of it differ from it.
  plumbing.ensure("info/attributes", "* -export-ignore -export-subst -text -ident\n");
  return plumbing;
}

/** What `adopt` takes. */
export async function packedHistory(plumbing: Plumbing, { base, head }: Range) {
  const commits = await keptCommits(plumbing, base, head);
  const none = { leftOut: [], large: [], dropped: [], withSecrets: [] };
  return { ...none, upstream: base, commits, injected: new Set<string>(), plumbing };
}

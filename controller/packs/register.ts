// Registering a pack under an id. Repeating the id pins it to the new pack.

import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { assetPath } from "../../engine/assets.ts";
import { Processes } from "../../engine/process/mod.ts";
import { git, GitError } from "../../engine/workspace/git/run.ts";
import { authorize } from "../auth/authorize.ts";
import { ADMIN_TEAM, type Principal } from "../auth/types.ts";
import type { Context } from "../context.ts";
import { ApiError, invalid, notFound } from "../errors.ts";
import { repositoryLogin } from "../secrets/repository.ts";
import type { Database } from "../store/database.ts";
import { sha256 } from "../store/ids.ts";
import { assignments, json, sql, values } from "../store/sql.ts";
import { isAdmin } from "../teams/roles.ts";
import { standingOf } from "../teams/standing.ts";
import { scratchFolder } from "./inspect.ts";
import { MANIFEST } from "./job.ts";
import { type StoredPack, storePack } from "./store.ts";
import type { PackSource, Playbook } from "./types.ts";

const FETCH_MS = 120_000;

export interface Example {
  name: string;
  description: string;
}

export async function findPlaybook(db: Database, id: string): Promise<Playbook> {
  const playbook = await db.row<Playbook>(sql`select * from playbooks where id = ${id}`);
  if (!playbook) throw notFound("playbook", id);
  return playbook;
}

export async function register(
  context: Context,
  { id, description }: { id: string; description?: string },
  source: PackSource,
  pack: StoredPack,
): Promise<Playbook> {
  const { db, caller } = context;
  const earlier = await db.row<{ owner: Principal }>(
    sql`select owner from playbooks where id = ${id}`,
  );
  if (earlier) await authorize(context, "playbook:update", { type: "playbook", id, ...earlier });
  const { who } = await standingOf(context, caller);
  const owner = earlier?.owner ?? (isAdmin(who.held) ? ADMIN_TEAM : caller.principal);
  const pinned = {
    source: json(source),
    pack_digest: pack.digest,
    lane: pack.description.lane,
    schema_digest: sha256(JSON.stringify(pack.description.schema)),
  };
  const playbook = await db.row<Playbook>(sql`
    insert into playbooks ${values({ id, owner, description: description ?? "", ...pinned })}
    on conflict (id) do update set ${assignments({ ...pinned, description })}, updated_at = now()
    where playbooks.owner = ${owner} returning *`);
  if (!playbook) throw new ApiError(409, `someone else has just registered "${id}"`);
  return playbook;
}

export async function storeFromGit(
  context: Context,
  input: { id?: string; repo: string; ref?: string; path?: string; secret?: string },
): Promise<{ source: PackSource; pack: StoredPack }> {
  const { repo, ref, path } = input;
  const url = URL.parse(repo);
  if (url?.password || (url?.username && url.protocol !== "ssh:")) {
    throw invalid("repo", "the URL holds a credential, which would be stored and shown; remove it");
  }
  await using clone = scratchFolder(context);
  const { config: { env }, signal } = context;
  const login = await repositoryLogin(context, input);
  const processes = new Processes({
    env: { ...env, ...login, GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file" },
  });
  const options = { cwd: clone.path, processes, timeoutMs: FETCH_MS, signal };
  const run = (...args: string[]) => git(args, options);
  await run("init", "-q", "--template=");
  await run("fetch", "-q", "--depth=1", "--", repo, ref ?? "HEAD").catch((error) => {
    if (!(error instanceof GitError)) throw error;
    const field = /remote ref|not our ref/.test(error.said) ? "ref" : "repo";
    throw invalid(field, `cannot fetch ${ref ?? "HEAD"} of ${repo}: ${error.said}`);
  });
  await run("-c", "core.autocrlf=false", "checkout", "-q", "FETCH_HEAD");
  const dir = join(clone.path, path ?? "");
  const isInside = existsSync(join(dir, MANIFEST)) &&
    `${realpathSync(dir)}/`.startsWith(`${realpathSync(clone.path)}/`);
  if (!isInside) throw invalid("path", `${repo} has no ${join(path ?? "", MANIFEST)}`);
  const source = { kind: "git", repo, ref, path, rev: await run("rev-parse", "HEAD") } as const;
  return { source, pack: await storePack(context, dir) };
}

/** The bundled packs, each with its README's first paragraph. */
export function examples(): Example[] {
  const root = assetPath("examples");
  return [...Deno.readDirSync(root)].map(({ name }) => name).sort()
    .filter((name) => [MANIFEST, "README.md"].every((file) => existsSync(join(root, name, file))))
    .map((name) => {
      const [, paragraph = ""] = Deno.readTextFileSync(join(root, name, "README.md")).split("\n\n");
      return { name, description: paragraph.trim().replaceAll("\n", " ") };
    });
}

export async function registerExample(
  context: Context,
  name: string,
  id = name,
): Promise<Playbook> {
  const example = examples().find((example) => example.name === name);
  if (!example) throw notFound("example", name);
  const earlier = await context.db.row<Playbook>(sql`select * from playbooks where id = ${id}`);
  if (earlier && earlier.source.kind !== "example") {
    throw new ApiError(
      409,
      `the id "${id}" is taken by another playbook; give the example another`,
    );
  }
  const pack = await storePack(context, join(assetPath("examples"), name));
  return await register(context, { ...example, id }, { kind: "example", name }, pack);
}

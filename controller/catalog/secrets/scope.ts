import type { Playbook } from "../../base/pack_types.ts";
import type { Database } from "../../base/store/database.ts";
import { sql } from "../../base/store/sql.ts";
import { findPackApproval } from "../packs/playbooks.ts";
import type { WorkScope } from "./types.ts";

/** What a run, or a launch that is about to become one, says of its scope. */
interface Launch {
  owner: WorkScope["owner"];
  playbook: string | null;
  pack_digest: string;
  options?: { repo?: string };
  launched_by?: WorkScope["launcher"];
}

export async function runScope(db: Database, run: Launch): Promise<WorkScope> {
  const { owner, playbook, pack_digest } = run;
  const repo = run.options?.repo?.toLowerCase();
  const pinned = await db.row<Pick<Playbook, "source" | "owner">>(
    sql`select source, owner from playbooks where id = ${playbook}`,
  );
  return {
    owner,
    launcher: pinned?.owner === owner ? run.launched_by : undefined,
    playbook: playbook ?? undefined,
    packDigest: pack_digest,
    unapproved: playbook !== null && !await findPackApproval(db, playbook, pack_digest),
    repo,
    domain: pinned && "repo" in pinned.source ? repoDomain(pinned.source.repo) : repo,
  };
}

/** The last two names of a repository's URL. */
export function repoDomain(url: string): string | undefined {
  return url.toLowerCase().replace(/(\.git)?\/*$/, "").match(/[\w.-]+\/[\w.-]+$/)?.[0];
}

export function isRepositoryName(text: string): boolean {
  return /^[\w.-]+\/[\w.-]+$/.test(text);
}

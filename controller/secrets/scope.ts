import type { PackSource } from "../packs/types.ts";
import type { Run } from "../runs/types.ts";
import type { Database } from "../store/database.ts";
import { sql } from "../store/sql.ts";
import type { WorkScope } from "./types.ts";

export async function runScope(
  db: Database,
  run: Pick<Run, "owner" | "playbook" | "pack_digest"> & Partial<Pick<Run, "options">>,
): Promise<WorkScope> {
  const { owner, playbook, pack_digest } = run;
  const repo = run.options?.repo?.toLowerCase();
  const { source } = await db.row<{ source: PackSource }>(
    sql`select source from playbooks where id = ${playbook}`,
  ) ?? {};
  const domain = source?.kind === "git" ? domainOf(source.repo) : repo;
  return { owner, playbook: playbook ?? undefined, packDigest: pack_digest, repo, domain };
}

/** The last two names of a repository's URL. */
function domainOf(url: string): string | undefined {
  return url.toLowerCase().replace(/(\.git)?\/*$/, "").match(/[\w.-]+\/[\w.-]+$/)?.[0];
}

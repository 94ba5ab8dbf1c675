// What a launch form takes from earlier runs: the fields that a parameter's hints name.

import { fieldOf, type Json, type JsonObject, objectOf } from "../../dsl/json.ts";
import { planOf } from "../../engine/journal/state.ts";
import type { Context } from "../base/context.ts";
import type { Playbook } from "../base/pack_types.ts";
import { sql } from "../base/store/sql.ts";
import { packDescription } from "../catalog/packs/store.ts";
import { foldRun } from "./evidence/journal.ts";
import type { RunSummary } from "./types.ts";

const HINTS = ["choices", "placeholder", "confirm"] as const;
const RECENT_RUNS = 50;

/** By parameter. A hint is absent if no recent run that the caller may read has passed its task. */
export type ParamHints = Record<string, Partial<Record<typeof HINTS[number], Json>>>;

export async function paramHints(
  { db, access, caller }: Context,
  playbook: Playbook,
): Promise<ParamHints> {
  const { schema } = await packDescription(db, playbook.pack_digest);
  const recent = await db.rows<{ id: string; summary: RunSummary }>(sql`
    select id, summary from runs
    where playbook = ${playbook.id} and summary is not null and not evidence_expired
      and (${await access.visible(caller, "run")})
    order by id desc limit ${RECENT_RUNS}`);
  const hints: [string, ParamHints[string]][] = [];
  for (const [name, property] of Object.entries(schema.properties as JsonObject)) {
    const found: ParamHints[string] = {};
    for (const hint of HINTS) {
      const source = fieldOf(property, `x-${hint}-from`) as
        | { task: string; field: string }
        | undefined;
      const run = source &&
        recent.find(({ summary }) =>
          summary.tasks.some(({ task, status }) => task === source.task && status === "pass")
        );
      if (!run) continue;
      found[hint] = fieldOf(
        planOf(await foldRun(db, run.id))?.rows.get(source.task)?.output,
        source.field,
      );
    }
    hints.push([name, found]);
  }
  return objectOf(hints);
}

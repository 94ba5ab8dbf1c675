import { messageOf, UserError } from "../../dsl/errors.ts";
import { type JsonObject, objectOf } from "../../dsl/json.ts";
import type { RerunPlan } from "../../engine/journal/events.ts";
import { ASKED_FOR, forcedTasks, planRerun } from "../../engine/lanes/playbook/rerun_plan.ts";
import type { Controller } from "../base/context.ts";
import { invalid } from "../base/errors.ts";
import { foldRun } from "./evidence/journal.ts";
import { hasUpload } from "./evidence/uploads.ts";
import { packDescription } from "../catalog/packs/store.ts";
import type { Playbook } from "../base/pack_types.ts";
import { packWithParams } from "./check_launch.ts";
import { hasEnded, type Run } from "./types.ts";
import { planOf } from "../../engine/journal/state.ts";
import { EvidenceFile } from "./evidence/files.ts";
import { WITH_SECRETS_FILE } from "../../engine/journal/patches.ts";

export interface RerunPreview extends Omit<RerunPlan, "parent"> {
  reused: (RerunPlan["reused"][number] & { cost_unknown?: true })[];
  run_id: string;
  playbook: string;
  /** The tasks that run again because the pack has changed since. */
  changed: string[];
}

/** What the engine would reuse of `parent` with the playbook's present pack. */
export async function previewRerun(
  controller: Controller,
  parent: Run,
  playbook: Playbook,
  { from, params }: { from: string[]; params?: Record<string, string> },
): Promise<RerunPreview> {
  const problem = await problemWith(controller, parent, playbook);
  if (problem) throw invalid("rerun.of", `cannot rerun ${parent.id}: ${problem}`);
  params ??= await inheritedParams(controller, parent, playbook);
  const { graph } = await packWithParams(controller, playbook.pack_digest, params);
  const state = await foldRun(controller.db, parent.id);
  const withSecrets = await new EvidenceFile(controller.db, parent.id, WITH_SECRETS_FILE).bytes();
  try {
    const forced = forcedTasks(graph!, from, JSON.parse(withSecrets.toString() || "[]"));
    const { reused, reused_usd, rerun } = planRerun(state, graph!, forced);
    return {
      run_id: parent.id,
      playbook: playbook.id,
      reused: reused.map((row) => ({
        ...row,
        cost_unknown: planOf(state)?.rows.get(row.task)?.cost_unknown,
      })),
      reused_usd,
      rerun: rerun.map((row) =>
        row.reason === ASKED_FOR ? { ...row, reason: "it was named" } : row
      ),
      changed: rerun.filter(({ reason }) => / changed$/.test(reason)).map(({ task }) => task),
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw invalid("rerun.from", messageOf(error).replace("--from", "from"));
  }
}

/** The parent's parameters, less those that the playbook's present pack no longer declares. */
export async function inheritedParams(
  { db }: Controller,
  parent: Run,
  playbook: Playbook,
): Promise<Record<string, string>> {
  const { schema } = await packDescription(db, playbook.pack_digest);
  const declared = schema.properties as JsonObject;
  return objectOf(Object.entries(parent.params).filter(([name]) => Object.hasOwn(declared, name)));
}

async function problemWith(
  { db }: Controller,
  parent: Run,
  playbook: Playbook,
): Promise<string | undefined> {
  if (parent.playbook !== playbook.id) return `it belongs to the playbook "${parent.playbook}"`;
  if (parent.lane !== "playbook" || playbook.lane !== "playbook") {
    return "it is a research loop; continue it";
  }
  if (!hasEnded(parent)) return `it is still ${parent.status}`;
  if (parent.evidence_expired) return "its evidence has expired";
  if (!await hasUpload(db, parent.id, "run-commits")) {
    return "it ended without recording its commits";
  }
}

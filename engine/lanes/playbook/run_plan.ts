// A compiled plan run where it stands: no pack, no workspace and no state folder.

import type { Plan } from "../../../dsl/plan/mod.ts";
import { buildGraph } from "../../runtime/executor/mod.ts";
import { parseInference } from "../../base/inference/mod.ts";
import { Journal } from "../../journal/mod.ts";
import { Processes } from "../../base/process/mod.ts";
import { availableCapabilities, childSettings, type RunOptions } from "../../runtime/run/mod.ts";
import { outputListener } from "../../runtime/run/options.ts";
import { bareRunner } from "../../runtime/tasks/mod.ts";
import { VERSION } from "../../base/version.ts";
import { loadHistory } from "./history.ts";
import { checkCeilings, play, type PlaybookResult, playbookResult } from "./play.ts";
import { urlVariables } from "../../../dsl/plan/queries.ts";

export interface PlanOptions extends
  Pick<
    RunOptions,
    "maxCost" | "maxSecs" | "capabilities" | "env" | "onEvent" | "onLine" | "onLines" | "signal"
  > {
  cwd: string;
  /** Stands in for agent tasks. */
  agentCmd?: string;
}

export async function runPlan(plan: Plan, options: PlanOptions): Promise<PlaybookResult> {
  const { env = Deno.env.toObject(), maxCost = plan.budgetUsd, maxSecs, signal } = options;
  checkCeilings(plan, { maxCost, maxSecs });
  const inference = parseInference(env);
  const history = loadHistory(plan, env);
  const children = childSettings(undefined, env, urlVariables(plan));
  await using processes = new Processes(children);
  const journal = new Journal({ redact: children.redact });
  if (options.onEvent) journal.subscribe(options.onEvent);
  journal.append({
    kind: "run_started",
    run_id: "local",
    lane: "playbook",
    version: VERSION,
    params: {},
    max_cost: maxCost === Infinity ? undefined : maxCost,
    max_secs: maxSecs,
  });
  const runner = bareRunner(
    { journal, processes, env, decision: inference.decision, onLines: outputListener(options) },
    options,
  );
  const graph = buildGraph(plan, availableCapabilities(inference, options.capabilities));
  await play(graph, { journal, runner, history, signal });
  return playbookResult(journal.state);
}

import { fieldOf, type Json } from "../../../../dsl/json.ts";
import type { WorkflowType } from "../../../../dsl/plan/types.ts";
import { parseGuard } from "../guard.ts";
import type { Problem } from "../toml/document.ts";
import type { Settings } from "../types.ts";
import { exactlyOne, problem, type Problems } from "./support.ts";

export function* loopRules(settings: Settings): Problems {
  const { repo, judge, world, workflow } = settings;
  if (repo) yield* exactlyOne(["repo"], repo, ["url", "path"]);
  if (workflow) yield* laneRules(settings, workflow.type, "[workflow]");
  if (workflow?.file && workflow.task.length > 0) {
    yield problem(["workflow", "file"], "cannot be used with [[workflow.task]] tables; keep one");
  }
  for (const key of ["search", "preflight"] as const) {
    if (settings[key] && !judge) yield { path: [key], reason: `[${key}] needs a [judge]` };
  }
  if (judge?.objective === "task") {
    yield problem(["judge", "objective"], 'cannot be "task", which marks a loop without a judge');
  }
  if (world.snapshot_cmd && !world.restore_cmd) {
    yield problem(["world", "snapshot_cmd"], "needs a restore_cmd");
  }
  if (world.restore_cmd && !world.snapshot_cmd) {
    yield problem(["world", "restore_cmd"], "needs a snapshot_cmd");
  }
  yield* judgeRules(settings);
  yield* searchRules(settings);
  yield* preflightRules(settings);
}

/** A playbook has no judge, and every other type has one. `source` is where the type came from. */
export function laneRules({ judge }: Settings, type: WorkflowType, source: string): Problem[] {
  if (judge && type === "playbook") {
    const reason = `${source} is a playbook, which runs once and takes no [judge]; ` +
      'remove [judge], or make the type "autoresearch"';
    return [{ path: ["judge"], reason }];
  }
  if (judge || type === "playbook") return [];
  const reason = `${source} has the type "${type}", which needs a [judge]; ` +
    'add one, or set type = "playbook" to run the graph once';
  return [{ path: ["workflow", "type"], reason }];
}

function* judgeRules({ judge, preflight }: Settings): Problems {
  if (!judge) return;
  yield* exactlyOne(["judge"], judge, ["bench_cmd", "measure_cmd"]);
  const unmeasured = judge.skip_baseline || preflight?.baseline !== undefined;
  if (judge.direction === undefined && (judge.bench_cmd === undefined || unmeasured)) {
    yield { path: ["judge"], reason: 'missing key "direction" in [judge]' };
  }
  if (judge.metric !== undefined && judge.measure_cmd !== undefined) {
    yield problem(["judge", "metric"], "is for bench_cmd; measure_cmd prints its own score");
  }
  if (judge.exact && judge.noise) {
    yield problem(["judge", "exact"], "cannot be used with [judge.noise]; keep one");
  }
  if (unmeasured && judge.guards.some((text) => parseGuard(text)!.share !== undefined)) {
    yield problem(["judge", "guards"], "cannot be relative to a baseline that is not measured");
  }
}

function* searchRules({ search }: Settings): Problems {
  if (!search?.wide) return;
  const { wide, approaches, policy, policy_k } = search;
  if (approaches.length < wide) {
    const rule = `needs ${wide} entries, as wide = ${wide}, but has ${approaches.length}`;
    yield problem(["search", "approaches"], rule);
  }
  if (policy !== "top-k") {
    yield problem(["search", "policy"], `must be "top-k", not ${JSON.stringify(policy)}`);
  }
  if (policy_k < 1 || policy_k > wide) {
    yield problem(["search", "policy_k"], `must be from 1 to wide (${wide}), not ${policy_k}`);
  }
}

function* preflightRules({ preflight, measure }: Settings): Problems {
  const modes = ["build", "mutable_kwargs", "mode"].reduce(fieldOf, measure as Json | undefined);
  if (!preflight || Array.isArray(modes) && modes.length > 0) return;
  const rule = "uses {mode}, but measure.build.mutable_kwargs.mode lists no modes";
  const index = preflight.commands.findIndex((command) => command.includes("{mode}"));
  if (index >= 0) yield problem(["preflight", "commands", index], rule);
  if (preflight.baseline?.includes("{mode}")) yield problem(["preflight", "baseline"], rule);
}

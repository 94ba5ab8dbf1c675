import { ApiError } from "../../../base/errors.ts";
import type { Operation } from "../operation.ts";
import { pipelineSettings } from "../../../pipeline/settings.ts";
import { actions } from "./actions.ts";
import { approvals } from "./approvals.ts";
import { autopilot, pipelineStatus } from "./autopilot.ts";
import { goals } from "./goals.ts";
import { issues } from "./issues.ts";
import { repos } from "./repos.ts";
import { turnWork } from "./turn_work.ts";
import { turns } from "./turns.ts";
import type { Context } from "../../../base/context.ts";

const OFF = "the issue pipeline is off; start the controller with CONTROLLER_AUTORESEARCH=true";

export const PIPELINE_OPERATIONS = [
  pipelineStatus,
  ...[...autopilot, ...repos, ...issues, ...goals, ...actions, ...approvals, ...turns].map(
    whileEnabled,
  ),
  // A live turn may report after the pipeline has been switched off.
  ...turnWork,
];

function whileEnabled<Entry extends Operation>(entry: Entry): Entry {
  return {
    ...entry,
    resource(context: Context, input: Record<string, unknown>) {
      if (!pipelineSettings(context).enabled) throw new ApiError(404, OFF);
      return entry.resource(context, input);
    },
  };
}

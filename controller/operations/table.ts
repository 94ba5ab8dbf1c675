// Every operation of the controller. An area adds its file here.

import { downloadBackup } from "../backup/operation.ts";
import { POD_OPERATIONS } from "../executors/kubernetes/operations.ts";
import { IMAGE_OPERATIONS } from "../images/operations.ts";
import { describeApi } from "../openapi/operation.ts";
import { PIPELINE_OPERATIONS } from "../pipeline/operations/mod.ts";
import { DEFAULT_OPERATIONS } from "../providers/defaults.ts";
import { PROVIDER_OPERATIONS } from "../providers/operations.ts";
import { SECRET_OPERATIONS } from "../secrets/operations.ts";
import { activity } from "./activity.ts";
import { listAudit } from "./audit.ts";
import { evidence } from "./evidence.ts";
import { keys } from "./keys.ts";
import { launches } from "./launches.ts";
import type { Operation } from "./operation.ts";
import { ownership } from "./ownership.ts";
import { people } from "./people.ts";
import { playbooks } from "./playbooks.ts";
import { policy } from "./policy.ts";
import { runFiles } from "./run_files.ts";
import { runs } from "./runs.ts";
import { schedules } from "./schedules.ts";
import { system } from "./system.ts";
import { teams } from "./teams.ts";

export const OPERATIONS: Operation[] = [
  ...system,
  ...activity,
  ...playbooks,
  ...launches,
  ...runs,
  ...runFiles,
  ...evidence,
  ...schedules,
  ...SECRET_OPERATIONS,
  ...PROVIDER_OPERATIONS,
  ...DEFAULT_OPERATIONS,
  ...IMAGE_OPERATIONS,
  ...POD_OPERATIONS,
  ...PIPELINE_OPERATIONS,
  ...keys,
  ...people,
  ...teams,
  ...ownership,
  ...policy,
  listAudit,
  downloadBackup,
  describeApi(() => OPERATIONS),
];

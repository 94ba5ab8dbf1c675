// Every operation of the controller. An area adds its file here.

import { downloadBackup } from "./backup.ts";
import { POD_OPERATIONS } from "./clusters.ts";
import { IMAGE_OPERATIONS } from "./images.ts";
import { describeApi } from "./openapi.ts";
import { PIPELINE_OPERATIONS } from "./pipeline/mod.ts";
import { DEFAULT_OPERATIONS } from "./provider_defaults.ts";
import { PROVIDER_OPERATIONS } from "./providers.ts";
import { SECRET_OPERATIONS } from "./secrets.ts";
import { ACTIVITY_OPERATIONS } from "./activity.ts";
import { listAudit } from "./audit.ts";
import { EVIDENCE_OPERATIONS } from "./evidence.ts";
import { KEY_OPERATIONS } from "./keys.ts";
import { LAUNCH_OPERATIONS } from "./launches.ts";
import type { Operation } from "./operation.ts";
import { OWNERSHIP_OPERATIONS } from "./ownership.ts";
import { PEOPLE_OPERATIONS } from "./people.ts";
import { getPermissions } from "./permissions.ts";
import { PLAYBOOK_OPERATIONS } from "./playbooks.ts";
import { POLICY_OPERATIONS } from "./policy.ts";
import { RUN_FILE_OPERATIONS } from "./run_files.ts";
import { RUN_OPERATIONS } from "./runs.ts";
import { SCHEDULE_OPERATIONS } from "./schedules.ts";
import { SYSTEM_OPERATIONS } from "./system.ts";
import { TEAM_OPERATIONS } from "./teams.ts";

export const OPERATIONS: Operation[] = [
  ...SYSTEM_OPERATIONS,
  ...ACTIVITY_OPERATIONS,
  ...PLAYBOOK_OPERATIONS,
  ...LAUNCH_OPERATIONS,
  ...RUN_OPERATIONS,
  ...RUN_FILE_OPERATIONS,
  ...EVIDENCE_OPERATIONS,
  ...SCHEDULE_OPERATIONS,
  ...SECRET_OPERATIONS,
  ...PROVIDER_OPERATIONS,
  ...DEFAULT_OPERATIONS,
  ...IMAGE_OPERATIONS,
  ...POD_OPERATIONS,
  ...PIPELINE_OPERATIONS,
  ...KEY_OPERATIONS,
  ...PEOPLE_OPERATIONS,
  ...TEAM_OPERATIONS,
  ...OWNERSHIP_OPERATIONS,
  ...POLICY_OPERATIONS,
  getPermissions,
  listAudit,
  downloadBackup,
  describeApi(() => OPERATIONS),
];

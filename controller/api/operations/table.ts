// Every operation of the controller. An area adds its file here.

import { downloadBackup } from "./platform/backup.ts";
import { POD_OPERATIONS } from "./platform/clusters.ts";
import { IMAGE_OPERATIONS } from "./catalog/images.ts";
import { describeApi } from "./openapi.ts";
import { PIPELINE_OPERATIONS } from "./pipeline/mod.ts";
import { DEFAULT_OPERATIONS } from "./catalog/provider_defaults.ts";
import { PROVIDER_OPERATIONS } from "./catalog/providers.ts";
import { SECRET_OPERATIONS } from "./catalog/secrets.ts";
import { ACTIVITY_OPERATIONS } from "./runs/activity.ts";
import { listAudit } from "./access/audit.ts";
import { EVIDENCE_OPERATIONS } from "./runs/evidence.ts";
import { KEY_OPERATIONS } from "./access/keys.ts";
import { LAUNCH_OPERATIONS } from "./runs/launches.ts";
import type { Operation } from "./operation.ts";
import { OWNERSHIP_OPERATIONS } from "./access/sharing.ts";
import { PEOPLE_OPERATIONS } from "./access/people.ts";
import { getPermissions } from "./access/permissions.ts";
import { PLAYBOOK_OPERATIONS } from "./catalog/playbooks.ts";
import { POLICY_OPERATIONS } from "./access/policy.ts";
import { RUN_FILE_OPERATIONS } from "./runs/files.ts";
import { RUN_OPERATIONS } from "./runs/journal.ts";
import { SCHEDULE_OPERATIONS } from "./runs/schedules.ts";
import { SYSTEM_OPERATIONS } from "./platform/system.ts";
import { TEAM_OPERATIONS } from "./access/teams.ts";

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

// Every operation of the controller. An area adds its file here.

import { openApiDocument } from "../openapi/document.ts";
import { listAudit } from "./access/audit.ts";
import { KEY_OPERATIONS } from "./access/keys.ts";
import { PEOPLE_OPERATIONS } from "./access/people.ts";
import { getPermissions } from "./access/permissions.ts";
import { POLICY_OPERATIONS } from "./access/policy.ts";
import { SHARING_OPERATIONS } from "./access/sharing.ts";
import { TEAM_OPERATIONS } from "./access/teams.ts";
import { IMAGE_OPERATIONS } from "./catalog/images.ts";
import { optimize } from "./catalog/optimize.ts";
import { PLAYBOOK_OPERATIONS } from "./catalog/playbooks.ts";
import { DEFAULT_OPERATIONS } from "./catalog/provider_defaults.ts";
import { PROVIDER_OPERATIONS } from "./catalog/providers.ts";
import { SECRET_OPERATIONS } from "./catalog/secrets.ts";
import { type Operation, operation } from "./operation.ts";
import { PIPELINE_OPERATIONS } from "./pipeline/mod.ts";
import { downloadBackup } from "./platform/backup.ts";
import { POD_OPERATIONS } from "./platform/clusters.ts";
import { SYSTEM_OPERATIONS } from "./platform/system.ts";
import { ACTIVITY_OPERATIONS } from "./runs/activity.ts";
import { CALL_OPERATIONS } from "./runs/calls.ts";
import { DECISION_OPERATIONS } from "./runs/decisions.ts";
import { EVIDENCE_OPERATIONS } from "./runs/evidence.ts";
import { RUN_FILE_OPERATIONS } from "./runs/files.ts";
import { RUN_OPERATIONS } from "./runs/journal.ts";
import { LAUNCH_OPERATIONS } from "./runs/launches.ts";
import { ONE_SHOT_OPERATIONS } from "./runs/one_shots.ts";
import { WEBHOOK_RULE_OPERATIONS } from "./runs/webhook_rules.ts";
import { WEBHOOK_OPERATIONS } from "./runs/webhooks.ts";
import { SCHEDULE_OPERATIONS } from "./runs/schedules.ts";
import { RESULT_OPERATIONS } from "./runs/result.ts";

const TABLE = [
  ...SYSTEM_OPERATIONS,
  ...ACTIVITY_OPERATIONS,
  ...PLAYBOOK_OPERATIONS,
  optimize,
  ...LAUNCH_OPERATIONS,
  ...RUN_OPERATIONS,
  ...RUN_FILE_OPERATIONS,
  ...RESULT_OPERATIONS,
  ...EVIDENCE_OPERATIONS,
  ...DECISION_OPERATIONS,
  ...CALL_OPERATIONS,
  ...SCHEDULE_OPERATIONS,
  ...ONE_SHOT_OPERATIONS,
  ...WEBHOOK_RULE_OPERATIONS,
  ...WEBHOOK_OPERATIONS,
  ...SECRET_OPERATIONS,
  ...PROVIDER_OPERATIONS,
  ...DEFAULT_OPERATIONS,
  ...IMAGE_OPERATIONS,
  ...POD_OPERATIONS,
  ...PIPELINE_OPERATIONS,
  ...KEY_OPERATIONS,
  ...PEOPLE_OPERATIONS,
  ...TEAM_OPERATIONS,
  ...SHARING_OPERATIONS,
  ...POLICY_OPERATIONS,
  getPermissions,
  listAudit,
  downloadBackup,
] as const;

export type Entry = typeof TABLE[number];

export const OPERATIONS: Operation[] = [
  ...TABLE,
  operation({
    name: "get_openapi",
    summary: "Describe this API as OpenAPI 3.1",
    route: "GET /openapi.json",
    action: "platform:read",
    handler: (): object => openApiDocument(OPERATIONS),
  }),
];

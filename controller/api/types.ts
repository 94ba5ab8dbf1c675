// The shapes of the API's replies, for clients. Import them with `import type`.

export type { SignInLink } from "../access/auth/sessions.ts";
export type { Caller, Principal } from "../base/auth_types.ts";
export type { ErrorReply, FieldProblem } from "../base/errors.ts";
export type { LogPage } from "../runs/evidence/logs.ts";
export type { RunFile, TaskEvidence } from "../runs/evidence/task.ts";
export type { LedgerSummary, Overview, Today } from "./operations/runs/activity.ts";
export type { ApiKey, NewApiKey } from "./operations/access/keys.ts";
export type { Permissions } from "./operations/access/permissions.ts";
export type { PlaybookDetail, PlaybookSchema } from "./operations/catalog/playbooks.ts";
export type { Iteration, RunGraph } from "./operations/runs/journal.ts";
export type { Page } from "./operations/support.ts";
export type { Caps, Settings } from "./operations/platform/system.ts";
export type { Example } from "../catalog/packs/examples.ts";
export type { PackDescription, PackSource, Playbook } from "../base/pack_types.ts";
export type { LaunchInput, LaunchSettings } from "../runs/launch_input.ts";
export type { RerunPreview } from "../runs/rerun.ts";
export type { Activity, Run, RunDetail, RunStatus, RunSummary } from "../runs/types.ts";
export type { Schedule } from "../runs/schedules/store.ts";
export type { AuditEntry } from "../access/audit.ts";
export type { Identity } from "./operations/access/people.ts";
export type { PolicySet } from "../access/policy/sets.ts";
export type {
  Member,
  Person,
  Role,
  Share,
  ShareRole,
  Team,
  TeamDetail,
} from "../access/teams/types.ts";
export type * from "../pipeline/types.ts";
export type { ClusterStatus, RunPod } from "./operations/platform/clusters.ts";
export type { Catalog, CatalogImage } from "../catalog/images/catalog.ts";
export type { DispatchDefault, Provider, ProviderChoices } from "../catalog/providers/types.ts";
export type { Secret, SecretBinding, SecretDetail, SecretNeed } from "../catalog/secrets/types.ts";

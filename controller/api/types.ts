// The API as types, for clients: each route's input and reply, derived from the operation table,
// and the names of the shapes that pages pass around. Import them with `import type`.

import type * as z from "zod";
import type { Entry } from "./operations/table.ts";

type Routes = { [E in Entry as E["route"]]: E };

/** Such as `GET /runs/{id}`. */
export type Route = keyof Routes;
export type Path<Method extends string, R = Route> = R extends `${Method} ${infer P}` ? P : never;
export type Input<R extends Route> = z.input<Routes[R]["input"]>;
export type Reply<R extends Route> = Awaited<ReturnType<Routes[R]["handler"]>>;

export type { SignInLink } from "../access/auth/sessions.ts";
export type { ErrorReply, FieldProblem } from "../base/errors.ts";
export type { LogPage } from "../runs/evidence/logs.ts";
export type { RunFile, TaskEvidence } from "../runs/evidence/task.ts";
export type { LedgerSummary, Overview } from "./operations/runs/activity.ts";
export type { ApiKey, NewApiKey } from "./operations/access/keys.ts";
export type { PlaybookDetail, PlaybookExposure } from "./operations/catalog/playbooks.ts";
export type { Page } from "./operations/support.ts";
export type { Caps, Settings } from "./operations/platform/system.ts";
export type { PackSource, Playbook } from "../base/pack_types.ts";
export type { LaunchSettings } from "../runs/launch_input.ts";
export type { Activity, Run, RunDetail, RunStatus } from "../runs/types.ts";
export type { OneShot, Schedule, Trigger, Webhook } from "../runs/schedules/store.ts";
export type { Delivery } from "../runs/schedules/deliveries.ts";
export type { ShownWebhook } from "./operations/runs/webhooks.ts";
export type { AuditEntry } from "../access/audit.ts";
export type { Identity } from "./operations/access/people.ts";
export type { PolicySet } from "../access/policy/sets.ts";
export type { Person, Role, Share, Team, TeamDetail } from "../access/teams/types.ts";
export type * from "../pipeline/types.ts";
export type { ClusterStatus } from "./operations/platform/clusters.ts";
export type { CatalogImage } from "../catalog/images/catalog.ts";
export type { DispatchDefault, Provider } from "../catalog/providers/types.ts";
export type { Transferred } from "../catalog/transfer.ts";
export type {
  BindingDetail,
  Secret,
  SecretBinding,
  SecretDetail,
  SecretNeed,
} from "../catalog/secrets/types.ts";
export type { OfferedResult } from "../runs/result/stored.ts";
export type { DecisionDetail, ListedDecision } from "./operations/runs/decisions.ts";
export type { ParamHints } from "../runs/param_hints.ts";

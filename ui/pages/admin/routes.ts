import type { ComponentType } from "preact";
import type { Params, Route } from "../../kit/mod.ts";
import { lazyRoute } from "../../kit/route.ts";
import { ifPipelineIsOn, isPipelineOn } from "./pipeline/gate.tsx";

const issues = (label: string) => ({ label, group: "Pipeline", when: isPipelineOn });
const manage = (label: string) => ({ label, group: "Manage" });
const administer = (label: string) => ({ label, group: "Manage", adminOnly: true });

const PIPELINE_ROUTES: Route[] = [
  lazyRoute("/issues", () => import("./pipeline/issues.tsx"), "IssuesPage", issues("Issues")),
  lazyRoute("/issues/:issue", () => import("./pipeline/issue.tsx"), "IssuePage"),
  lazyRoute("/inbox", () => import("./pipeline/issues.tsx"), "InboxPage"),
  lazyRoute(
    "/approvals",
    () => import("./pipeline/approvals.tsx"),
    "ApprovalsPage",
    issues("Approvals"),
  ),
  lazyRoute("/approvals/:issue", () => import("./pipeline/approval.tsx"), "ApprovalPage"),
  lazyRoute("/repos", () => import("./pipeline/repos.tsx"), "ReposPage", issues("Repositories")),
  lazyRoute("/repos/:id", () => import("./pipeline/repos.tsx"), "RepoPage"),
  lazyRoute("/turns", () => import("./pipeline/turns.tsx"), "TurnsPage", issues("Turns")),
  lazyRoute("/turns/:id", () => import("./pipeline/turn.tsx"), "TurnPage"),
];

/** The page is made once: a new component at each load would lose its state. */
function gated(route: Route): Route {
  let page: ComponentType<Params> | undefined;
  return { ...route, load: async () => page ??= ifPipelineIsOn(await route.load()) };
}

export const ADMIN_ROUTES: Route[] = [
  ...PIPELINE_ROUTES.map(gated),
  lazyRoute("/secrets", () => import("./secrets/list.tsx"), "SecretsPage", manage("Secrets")),
  lazyRoute("/secrets/:id", () => import("./secrets/secret.tsx"), "SecretPage"),
  lazyRoute(
    "/providers",
    () => import("./providers/list.tsx"),
    "ProvidersPage",
    manage("Providers"),
  ),
  lazyRoute("/providers/:id", () => import("./providers/provider.tsx"), "ProviderPage"),
  lazyRoute("/teams", () => import("./teams/list.tsx"), "TeamsPage", manage("Teams")),
  lazyRoute("/teams/:id", () => import("./teams/team.tsx"), "TeamPage"),
  lazyRoute("/teams/:id/:view", () => import("./teams/team.tsx"), "TeamView"),
  lazyRoute("/people", () => import("./people.tsx"), "PeoplePage", administer("People")),
  lazyRoute("/policy", () => import("./policy/list.tsx"), "PolicyPage", administer("Policy")),
  lazyRoute("/policy/new", () => import("./policy/editor.tsx"), "PolicyEditorPage"),
  lazyRoute("/policy/:id", () => import("./policy/set.tsx"), "PolicySetPage"),
  lazyRoute("/keys", () => import("./keys.tsx"), "KeysPage", manage("API keys")),
  lazyRoute("/settings", () => import("./keys.tsx"), "KeysPage"),
  lazyRoute("/audit", () => import("./audit/page.tsx"), "AuditPage", manage("Audit log")),
  lazyRoute(
    "/admin",
    () => import("./system/page.tsx"),
    "AdministrationPage",
    administer("Administration"),
  ),
];

import type { ComponentType } from "preact";
import type { Params, Route } from "../../kit/mod.ts";
import { ifPipelineIsOn } from "./pipeline/gate.tsx";
import { isPipelineOn } from "./pipeline/status.ts";

const issues = (label: string) => ({ label, group: "Pipeline", when: isPipelineOn });
const manage = (label: string) => ({ label, group: "Manage" });
const administer = (label: string) => ({ label, group: "Manage", adminOnly: true });

const PIPELINE_ROUTES: Route[] = [
  {
    path: "/issues",
    load: async () => (await import("./pipeline/issues.tsx")).IssuesPage,
    menu: issues("Issues"),
  },
  { path: "/issues/:issue", load: async () => (await import("./pipeline/issue.tsx")).IssuePage },
  { path: "/inbox", load: async () => (await import("./pipeline/issues.tsx")).InboxPage },
  {
    path: "/approvals",
    load: async () => (await import("./pipeline/approvals.tsx")).ApprovalsPage,
    menu: issues("Approvals"),
  },
  {
    path: "/approvals/:issue",
    load: async () => (await import("./pipeline/approval.tsx")).ApprovalPage,
  },
  {
    path: "/repos",
    load: async () => (await import("./pipeline/repos.tsx")).ReposPage,
    menu: issues("Repositories"),
  },
  { path: "/repos/:id", load: async () => (await import("./pipeline/repos.tsx")).RepoPage },
  {
    path: "/turns",
    load: async () => (await import("./pipeline/turns.tsx")).TurnsPage,
    menu: issues("Turns"),
  },
  { path: "/turns/:id", load: async () => (await import("./pipeline/turn.tsx")).TurnPage },
];

/** The page is made once: a new component at each load would lose its state. */
function gated(route: Route): Route {
  let page: ComponentType<Params> | undefined;
  return { ...route, load: async () => page ??= ifPipelineIsOn(await route.load()) };
}

export const ADMIN_ROUTES: Route[] = [
  ...PIPELINE_ROUTES.map(gated),
  {
    path: "/secrets",
    load: async () => (await import("./secrets/list.tsx")).SecretsPage,
    menu: manage("Secrets"),
  },
  { path: "/secrets/:id", load: async () => (await import("./secrets/secret.tsx")).SecretPage },
  {
    path: "/providers",
    load: async () => (await import("./providers/list.tsx")).ProvidersPage,
    menu: manage("Providers"),
  },
  {
    path: "/providers/:id",
    load: async () => (await import("./providers/provider.tsx")).ProviderPage,
  },
  {
    path: "/teams",
    load: async () => (await import("./teams/list.tsx")).TeamsPage,
    menu: manage("Teams"),
  },
  { path: "/teams/:id", load: async () => (await import("./teams/team.tsx")).TeamPage },
  { path: "/teams/:id/:view", load: async () => (await import("./teams/workspace.tsx")).TeamView },
  {
    path: "/people",
    load: async () => (await import("./people.tsx")).PeoplePage,
    menu: administer("People"),
  },
  {
    path: "/policy",
    load: async () => (await import("./policy/list.tsx")).PolicyPage,
    menu: administer("Policy"),
  },
  { path: "/policy/new", load: async () => (await import("./policy/editor.tsx")).PolicyEditorPage },
  { path: "/policy/:id", load: async () => (await import("./policy/set.tsx")).PolicySetPage },
  {
    path: "/keys",
    load: async () => (await import("./keys.tsx")).KeysPage,
    menu: manage("API keys"),
  },
  { path: "/settings", load: async () => (await import("./keys.tsx")).KeysPage },
  {
    path: "/audit",
    load: async () => (await import("./audit/page.tsx")).AuditPage,
    menu: manage("Audit log"),
  },
  {
    path: "/admin",
    load: async () => (await import("./system/page.tsx")).AdministrationPage,
    menu: administer("Administration"),
  },
];

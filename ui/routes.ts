import type { Route } from "./kit/mod.ts";
import { lazyRoute } from "./kit/route.ts";
import { ADMIN_ROUTES } from "./pages/admin/routes.ts";
import { DecisionCount, DecisionsPage } from "./pages/decisions/list.tsx";

const scheduling = () => import("./pages/schedules/edit.tsx");

export const ROUTES: Route[] = [
  lazyRoute("/", () => import("./pages/home/home.tsx"), "HomePage", { label: "Home" }),
  lazyRoute("/playbooks", () => import("./pages/playbooks/list.tsx"), "PlaybooksPage", {
    label: "Playbooks",
  }),
  lazyRoute("/register", () => import("./pages/playbooks/register.tsx"), "RegisterPage"),
  lazyRoute("/optimize", () => import("./pages/playbooks/optimize.tsx"), "OptimizePage"),
  lazyRoute("/playbooks/:id", () => import("./pages/playbooks/playbook.tsx"), "PlaybookPage"),
  lazyRoute("/playbooks/:id/launch", () => import("./pages/playbooks/launch.tsx"), "LaunchPage"),
  lazyRoute("/playbooks/:id/schedule", scheduling, "NewSchedulePage"),
  lazyRoute("/playbook-runs", () => import("./pages/launches/launches.tsx"), "LaunchesPage", {
    label: "Runs",
  }),
  lazyRoute("/playbook-runs/:id", () => import("./pages/run/run.tsx"), "RunPage"),
  lazyRoute("/runs/:id", () => import("./pages/run/run.tsx"), "RunPage"),
  {
    path: "/decisions",
    load: () => Promise.resolve(DecisionsPage),
    menu: { label: "Decisions", Badge: DecisionCount },
  },
  lazyRoute("/decisions/:id", () => import("./pages/decisions/decision.tsx"), "DecisionPage"),
  lazyRoute("/schedules", () => import("./pages/schedules/list.tsx"), "SchedulesPage", {
    label: "Schedules",
  }),
  lazyRoute("/schedules/new", scheduling, "ChoosePlaybookPage"),
  lazyRoute("/schedules/:id", scheduling, "SchedulePage"),
  lazyRoute("/webhooks/:id", () => import("./pages/schedules/webhook.tsx"), "WebhookPage"),
  lazyRoute("/activity", () => import("./pages/launches/activity.tsx"), "ActivityPage", {
    label: "Activity",
  }),
  ...ADMIN_ROUTES,
];

import type { Route } from "./kit/mod.ts";
import { ADMIN_ROUTES } from "./pages/admin/routes.ts";
import { DecisionCount, DecisionsPage } from "./pages/decisions/list.tsx";

const runPage = async () => (await import("./pages/run/run.tsx")).RunPage;
const scheduling = () => import("./pages/schedules/edit.tsx");

export const ROUTES: Route[] = [
  {
    path: "/",
    load: async () => (await import("./pages/home/home.tsx")).HomePage,
    menu: { label: "Home" },
  },
  {
    path: "/playbooks",
    load: async () => (await import("./pages/playbooks/list.tsx")).PlaybooksPage,
    menu: { label: "Playbooks" },
  },
  {
    path: "/register",
    load: async () => (await import("./pages/playbooks/register.tsx")).RegisterPage,
  },
  {
    path: "/optimize",
    load: async () => (await import("./pages/playbooks/optimize.tsx")).OptimizePage,
  },
  {
    path: "/playbooks/:id",
    load: async () => (await import("./pages/playbooks/playbook.tsx")).PlaybookPage,
  },
  {
    path: "/playbooks/:id/launch",
    load: async () => (await import("./pages/playbooks/launch.tsx")).LaunchPage,
  },
  { path: "/playbooks/:id/schedule", load: async () => (await scheduling()).NewSchedulePage },
  {
    path: "/playbook-runs",
    load: async () => (await import("./pages/launches/launches.tsx")).LaunchesPage,
    menu: { label: "Runs" },
  },
  { path: "/playbook-runs/:id", load: runPage },
  { path: "/runs/:id", load: runPage },
  {
    path: "/decisions",
    load: () => Promise.resolve(DecisionsPage),
    menu: { label: "Decisions", Badge: DecisionCount },
  },
  {
    path: "/decisions/:id",
    load: async () => (await import("./pages/decisions/decision.tsx")).DecisionPage,
  },
  {
    path: "/schedules",
    load: async () => (await import("./pages/schedules/list.tsx")).SchedulesPage,
    menu: { label: "Schedules" },
  },
  { path: "/schedules/new", load: async () => (await scheduling()).ChoosePlaybookPage },
  { path: "/schedules/:id", load: async () => (await scheduling()).SchedulePage },
  {
    path: "/webhooks/:id",
    load: async () => (await import("./pages/schedules/webhook.tsx")).WebhookPage,
  },
  {
    path: "/activity",
    load: async () => (await import("./pages/launches/activity.tsx")).ActivityPage,
    menu: { label: "Activity" },
  },
  ...ADMIN_ROUTES,
];

import type { Route } from "./kit/mod.ts";
import { ADMIN_ROUTES } from "./pages/admin/routes.ts";

export const ROUTES: Route[] = [
  ...ADMIN_ROUTES,
];

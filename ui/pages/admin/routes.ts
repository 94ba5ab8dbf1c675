import type { Route } from "../../kit/mod.ts";

export const ADMIN_ROUTES: Route[] = [];

// The constructor table. It drives argument binding, error messages and the reference page.

import type { Constructor } from "../bind.ts";
import { CALLS } from "./calls.ts";
import { HELPERS } from "./helpers.ts";
import { LOOP } from "./loop.ts";
import { REPEATS } from "./repeats.ts";
import { report } from "./report.ts";
import { ROUTES } from "./routes.ts";
import { WORK } from "./work.ts";
import { defaultAutoresearch, taskDefaults, workflow } from "./workflow.ts";

export const CONSTRUCTORS: readonly Constructor[] = [
  workflow,
  taskDefaults,
  ...WORK,
  ...REPEATS,
  ...ROUTES,
  report,
  ...CALLS,
  ...HELPERS,
  ...LOOP,
  defaultAutoresearch,
];

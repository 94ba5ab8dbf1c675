// The controller's background work. Chores hold no state: each pass starts from the database, and
// any number of controllers may run the same one.

import { messageOf } from "../../../dsl/errors.ts";
import type { Controller } from "../../base/context.ts";
import { refreshCatalog } from "../../catalog/images/catalog.ts";
import { DELIVERIES_TOPIC, takeDeliveries } from "../../runs/schedules/deliveries.ts";
import { fireSchedules } from "../../runs/schedules/fire.ts";
import { admitQueued } from "./admit.ts";
import type { Contributor } from "./environment.ts";
import { tendJobs } from "./lifecycle.ts";
import { applyRetention } from "./retention.ts";
import { runJobs } from "./runs.ts";
import { stopOverspenders } from "./shared_budget.ts";
import { announceGates, tendWaits } from "./waits.ts";

interface Chore {
  run(controller: Controller): Promise<void>;
  everyMs: number;
  /** The topic of `Changes` that makes it run at once. */
  on: string;
}

/** What a layer built on dispatch adds to it. */
export interface Extension {
  chores: Chore[];
  contributors: Contributor[];
}

/** Resolves once the controller shuts down and every pass has ended. */
export async function reconcile(controller: Controller, extension: Extension): Promise<void> {
  const { changes, executors, signal, log } = controller;
  const watching = executors.map((executor) => executor.watch?.());
  const tendRuns = () => tendJobs(controller, runJobs(extension.contributors));
  const chores: Chore[] = [
    { run: admitQueued, everyMs: 1000, on: "work" },
    { run: tendRuns, everyMs: 1000, on: "work" },
    { run: tendWaits, everyMs: 1000, on: "work" },
    { run: stopOverspenders, everyMs: 1000, on: "work" },
    { run: announceGates, everyMs: 30_000, on: "work" },
    { run: fireSchedules, everyMs: 5000, on: "schedules" },
    { run: takeDeliveries, everyMs: 5000, on: DELIVERIES_TOPIC },
    { run: refreshCatalog, everyMs: 600_000, on: "images" },
    { run: applyRetention, everyMs: 3600_000, on: "retention" },
    ...extension.chores,
  ];
  await Promise.all(chores.map(async ({ run, everyMs, on }) => {
    for await (const _ of changes.watch(on, everyMs, signal)) {
      await run(controller).catch((error) =>
        log("error", "a chore failed; trying again", { chore: run.name, error: messageOf(error) })
      );
    }
  }));
  await Promise.all(watching);
}

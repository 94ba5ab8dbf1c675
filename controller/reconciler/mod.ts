// The controller's background work. Chores hold no state: each pass starts from the database, and
// any number of controllers may run the same one.

import { messageOf } from "../../dsl/errors.ts";
import type { Controller } from "../context.ts";
import { refreshCatalog } from "../images/catalog.ts";
import { pipelineChores, POLL_TOPIC } from "../pipeline/chores.ts";
import { fireSchedules } from "../schedules/fire.ts";
import { admitQueued } from "./admit.ts";
import { applyRetention } from "./retention.ts";
import { tendRuns } from "./tend.ts";

interface Chore {
  run(controller: Controller): Promise<void>;
  everyMs: number;
  /** The topic of `Changes` that makes it run at once. */
  on: string;
}

const CHORES: Chore[] = [
  { run: admitQueued, everyMs: 1000, on: "work" },
  { run: tendRuns, everyMs: 1000, on: "work" },
  { run: fireSchedules, everyMs: 5000, on: "schedules" },
  { run: refreshCatalog, everyMs: 600_000, on: "images" },
  { run: applyRetention, everyMs: 3600_000, on: "retention" },
];

/** Resolves once the controller shuts down and every pass has ended. */
export async function reconcile(controller: Controller): Promise<void> {
  const { changes, executors, signal, log } = controller;
  const watching = executors.map((executor) => executor.watch?.());
  const chores: Chore[] = [...CHORES, ...pipelineChores(controller)];
  await Promise.all(chores.map(async ({ run, everyMs, on }) => {
    for await (const _ of changes.watch(on, everyMs, signal)) {
      await run(controller).catch((error) =>
        log("error", "a chore failed; trying again", { chore: run.name, error: messageOf(error) })
      );
    }
  }));
  await Promise.all(watching);
}

export function reconcileNow({ changes }: Controller): void {
  changes.notify(...CHORES.map(({ on }) => on), POLL_TOPIC);
}

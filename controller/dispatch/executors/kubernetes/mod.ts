// Runs and turns as pods on one cluster. The reconciler's calls touch only the pod's row, and the
// cluster is spoken to in the background, so one that hangs holds up no work elsewhere.

import { messageOf } from "../../../../dsl/errors.ts";
import type { Controller } from "../../../base/context.ts";
import { foldRun } from "../../../runs/evidence/journal.ts";
import type {
  Execution,
  Executor,
  Observation,
  TurnExecution,
} from "../../../base/executor_types.ts";
import { cleanUp, sweepPods } from "./clean.ts";
import type { Cluster } from "./clusters.ts";
import { CLAIM_SECS, launchPod } from "./launch.ts";
import { type Draft, draftRun, draftTurn } from "./objects.ts";
import { connectSite, type Site } from "./site.ts";
import { claimPod, endPod, findPod, podName, type WorkPod } from "./store.ts";
import { Survey } from "./survey.ts";
import { sql } from "../../../base/store/sql.ts";

const SURVEY_MS = 2000;
const CLEAN_MS = 10_000;

export class KubernetesExecutor implements Executor {
  readonly target: string;
  readonly holder: string;
  readonly controllerUrl: string;
  readonly site: Site;
  readonly #survey: Survey;
  /** The pods that this controller is making, by their run or turn. */
  readonly #launches = new Map<string, Promise<void>>();

  constructor(private readonly controller: Controller, cluster: Cluster) {
    this.target = cluster.name;
    this.holder = `cluster:${cluster.name}`;
    this.controllerUrl = cluster.controllerUrl;
    this.site = connectSite(controller, cluster);
    this.#survey = new Survey(this.site);
  }

  async start(execution: Execution): Promise<void> {
    const { runId, lane } = execution.spec;
    const kind = lane === "playbook" ? "playbook" : "loop";
    await this.#launch(runId, kind, draftRun(this.site, execution));
  }

  async startTurn(turn: TurnExecution): Promise<void> {
    await this.#launch(turn.id, turn.kind, draftTurn(this.site, turn));
  }

  async observe(id: string): Promise<Observation> {
    const isOurs = this.#launches.has(id);
    const pod = await findPod(this.controller.db, id);
    if (!pod) return { state: "absent" };
    const note = pod.note ?? undefined;
    if (pod.state === "queued" && pod.lapsed && !isOurs) {
      return { state: "absent", ...pod.killed && { crash: note } };
    }
    if (pod.state === "queued" || pod.state === "running") return { state: "live", waiting: note };
    return { state: "ended", cause: note, killed: pod.killed };
  }

  async stop(id: string, { force }: { force: boolean }): Promise<void> {
    const name = podName(id);
    // With no row, another controller could still make the pod.
    await this.#claim(id, "unstarted");
    const pod = await findPod(this.controller.db, id);
    if (pod?.state === "running" && !force) return void this.#survey.stopping.add(name);
    const note = "the controller stopped the pod";
    await endPod(this.controller, name, { state: "failed", note, killed: true });
  }

  /** Nothing more can be had from a pod. If its journal breaks off, it may have spent more. */
  async collect(id: string): Promise<boolean> {
    const { start, shutdown } = await foldRun(this.controller.db, id);
    return start === undefined || shutdown !== undefined;
  }

  /** Its last pod's row goes once that is cleaned up, so that another pod can be made. */
  async wake(id: string): Promise<boolean> {
    const { db } = this.controller;
    await db.rows(sql`delete from work_pods where name = ${podName(id)} and cleanup = 'done'
      and subject in (select id from runs where status = 'waiting')`);
    return await findPod(db, id) === undefined;
  }

  async release(id: string): Promise<void> {
    await this.stop(id, { force: true });
    // A run that ended while it waited still has its claim.
    await this.controller.db.rows(sql`
      update work_pods set cleanup = 'due' where name = ${podName(id)} and cleanup = 'done'
        and subject in (select id from runs where waited_since is not null)`);
    this.#survey.stopping.delete(podName(id));
  }

  sweep(before: Date): Promise<void> {
    return sweepPods(this.site, before).catch((error) => this.#complain("sweep", error));
  }

  async watch(): Promise<void> {
    const { changes, signal } = this.controller;
    const repeat = async (what: string, everyMs: number, pass: () => Promise<void>) => {
      for await (const _ of changes.watch("pods", everyMs, signal)) {
        await pass().catch((error) => this.#complain(what, error));
      }
    };
    await Promise.all([
      repeat("follow", SURVEY_MS, () => this.#survey.pass()),
      repeat("clean up", CLEAN_MS, () => cleanUp(this.site)),
    ]);
    await Promise.all(this.#launches.values());
  }

  async #launch(id: string, kind: WorkPod["kind"], draft: Draft): Promise<void> {
    const row = await this.#claim(id, kind);
    if (!row || this.#launches.has(id)) return;
    const launch = launchPod(this.site, row, draft).catch((error) => this.#complain("make", error));
    this.#launches.set(id, launch.finally(() => this.#launches.delete(id)));
  }

  #claim(subject: string, kind: WorkPod["kind"]): Promise<WorkPod | undefined> {
    const place = { cluster: this.target, namespace: this.site.profile.cluster.loop_namespace };
    return claimPod(this.controller.db, { ...place, kind, subject }, CLAIM_SECS);
  }

  #complain(what: string, error: unknown): void {
    const { log, signal } = this.controller;
    const fields = { cluster: this.target, error: messageOf(error) };
    if (!signal.aborted) log("error", `cannot ${what} pods; trying again`, fields);
  }
}

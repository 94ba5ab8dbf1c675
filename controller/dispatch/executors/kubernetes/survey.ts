// Brings the rows of running pods in line with what the cluster says of them.

import { formatDuration } from "../../../../dsl/duration.ts";
import type { Pod } from "../../../../engine/remote/cluster/objects.ts";
import { joined, sql } from "../../../base/store/sql.ts";
import { canResume, requeue } from "./resume.ts";
import { salvageJournal } from "./salvage.ts";
import { gently, podsIn, type Site, troubleWith } from "./site.ts";
import { readPod, unsentReport, wasTakenAway } from "./status.ts";
import { endPod, inSeconds, noteWait, POD_COLUMNS, type WorkPod } from "./store.ts";

const LEAVING = /^(the pod was (evicted|deleted)|its node ended the pod)/;
/** A pod's status is silent about these. Once or twice, they are a node being slow. */
const SILENT_FAILURES = ["FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"];
const REPEATS = 3;

export class Survey {
  /** Pods to delete gracefully. The reconciler asks again at every pass. */
  readonly stopping = new Set<string>();
  #failingSince?: number;

  constructor(private readonly site: Site) {}

  async pass(): Promise<void> {
    const { name, controller: { db, signal }, profile } = this.site;
    // Read before the pods are, so that each of these rows' pods had been made by then.
    const rows = await db.rows<WorkPod>(
      sql`select ${POD_COLUMNS} from work_pods where cluster = ${name} and state = 'running'`,
    );
    if (rows.length === 0) this.#failingSince = undefined;
    for (const [namespace, here] of Map.groupBy(rows, (row) => row.namespace)) {
      const pods = await podsIn(this.site, namespace).catch((error: Error) => error);
      if (signal.aborted) return;
      if (pods instanceof Error) {
        await this.#sufferOutage(here, troubleWith(this.site, pods));
        continue;
      }
      this.#failingSince = undefined;
      await db.rows(sql`
        update work_pods set claimed_until = ${inSeconds(profile.cluster.outage_timeout)}
        where name in (${joined(here.map((row) => row.name))})`);
      const byName = new Map(pods.map((pod) => [pod.metadata.name, pod]));
      await Promise.all(here.map((row) => this.#follow(row, byName.get(row.name))));
    }
  }

  /** A pod that still sends its heartbeat has not lapsed. */
  async #sufferOutage(rows: WorkPod[], trouble: string): Promise<void> {
    const { controller, profile: { cluster: { outage_timeout } } } = this.site;
    this.#failingSince ??= Date.now();
    const isLong = Date.now() - this.#failingSince > outage_timeout * 1000;
    const note = `after ${formatDuration(outage_timeout)} without news of the pod, ${trouble}`;
    for (const row of rows) {
      if (isLong && row.lapsed) await this.#fail(row, note);
      else await noteWait(controller, row, trouble);
    }
  }

  async #follow(row: WorkPod, pod?: Pod): Promise<void> {
    const { controller, kubectl } = this.site;
    if (!pod) {
      const gone = "the pod is gone: it was evicted or deleted";
      const cause = LEAVING.test(row.note ?? "") ? row.note! : gone;
      if (await canResume(this.site, row)) return await requeue(this.site, row, cause);
      return await this.#fail(row, cause);
    }
    const reading = readPod(pod, Date.now());
    if (reading.is === "ended") {
      const report = unsentReport(pod);
      if (report) await salvageJournal(this.site, row, report);
      if (wasTakenAway(pod) && await canResume(this.site, row)) {
        // Its successor needs its name.
        await noteWait(controller, row, reading.ending.note);
        await kubectl.run(["delete", "pod", row.name, ...gently(row.namespace)]);
      } else await endPod(controller, row.name, reading.ending);
    } else if (reading.is === "leaving") {
      await noteWait(controller, row, reading.cause);
    } else if (this.stopping.has(row.name)) {
      await kubectl.run(["delete", "pod", row.name, ...gently(row.namespace)]);
    } else if (reading.is === "pending") {
      await this.#waitForStart(row, pod, reading.obstacle);
    } else await noteWait(controller, row);
  }

  /** A pod with nothing in its way, such as one that pulls a large image, may take its time. */
  async #waitForStart(row: WorkPod, pod: Pod, obstacle?: string): Promise<void> {
    const { controller, profile: { cluster: { start_timeout } } } = this.site;
    const isLate = Date.now() > Date.parse(pod.metadata.creationTimestamp) + start_timeout * 1000;
    const cause = isLate && (obstacle ?? await this.#silentFailure(row, pod));
    if (cause) await this.#fail(row, `after ${formatDuration(start_timeout)}, ${cause}`);
    else await noteWait(controller, row, obstacle ?? "waiting for the pod to start");
  }

  async #silentFailure({ namespace }: WorkPod, { metadata }: Pod): Promise<string | undefined> {
    type Event = { reason: string; message: string; count?: number };
    const ofPod = `--field-selector=involvedObject.uid=${metadata.uid}`;
    const { items } = await this.site.kubectl.json<{ items: Event[] }>(
      ["get", "events", `--namespace=${namespace}`, ofPod],
    );
    const failure = items.findLast(({ reason, count = 1 }) =>
      SILENT_FAILURES.includes(reason) && count >= REPEATS
    );
    return failure && `the pod cannot start: ${failure.message}`;
  }

  #fail({ name }: WorkPod, note: string): Promise<void> {
    return endPod(this.site.controller, name, { state: "failed", note, killed: true });
  }
}

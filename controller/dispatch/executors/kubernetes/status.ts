// What a pod's status says, in the words of a run's `reason`.

import type {
  ContainerStatus,
  Explained,
  Pod,
  Terminated,
} from "../../../../engine/remote/cluster/objects.ts";
import {
  MAX_RESTARTS,
  parseReport,
  type PodReport,
} from "../../../../engine/remote/cluster/pod/protocol.ts";
import type { Ending } from "./store.ts";

export type Reading =
  | { is: "running" }
  /** `obstacle` is what keeps it from starting, if the status names anything. */
  | { is: "pending"; obstacle?: string }
  /** Someone else is deleting it. It may yet send its evidence. */
  | { is: "leaving"; cause: string }
  | { is: "ended"; ending: Ending };

const UNDER_WAY = ["ContainerCreating", "PodInitializing"];
const PULL_FAILURE = /^(ErrImage|ImagePull|ImageInspect|InvalidImageName|RegistryUnavailable)/;
const HOPELESS = ["InvalidImageName", "ErrImageNeverPull"];
/** Past its grace by this much, a deleted pod is on a node that no longer answers. */
const STUCK_MS = 60_000;

export function readPod(pod: Pod, now: number): Reading {
  const { metadata: { deletionTimestamp }, status } = pod;
  if (["Succeeded", "Failed"].includes(status.phase)) {
    return { is: "ended", ending: readEnding(pod) };
  }
  if (deletionTimestamp) {
    const cause = explainDisruption(pod)!;
    if (now < Date.parse(deletionTimestamp) + STUCK_MS) return { is: "leaving", cause };
    return killed(`${cause}; its node does not answer`);
  }
  if (status.phase !== "Pending") {
    const cause = explainCrashLoop(pod);
    return cause ? killed(cause) : { is: "running" };
  }
  const stuck = allContainers(pod)
    .find(({ state }) => state?.waiting && !UNDER_WAY.includes(state.waiting.reason!));
  if (!stuck) {
    const unplaced = findCondition(pod, "PodScheduled", "False");
    const obstacle = unplaced && `the pod cannot be scheduled: ${explain(unplaced)}`;
    return { is: "pending", obstacle };
  }
  const obstacle = explainObstacle(stuck);
  if (HOPELESS.includes(stuck.state!.waiting!.reason!)) return killed(obstacle);
  return { is: "pending", obstacle };
}

/** The pod's last word, if its engine may have ended without sending all of its journal. */
export function unsentReport({ status }: Pod): PodReport | undefined {
  const report = parseReport(status.containerStatuses?.[0]?.state?.terminated?.message);
  return report?.error !== undefined || report?.code === 1 ? report : undefined;
}

/** Through no fault of its own: evicted, preempted, deleted, or on a node that shut down. */
export function wasTakenAway(pod: Pod): boolean {
  return pod.status.reason !== "DeadlineExceeded" && explainDisruption(pod) !== undefined;
}

function killed(note: string): Reading {
  return { is: "ended", ending: { state: "failed", note, killed: true } };
}

function readEnding(pod: Pod): Ending {
  const outside = explainDisruption(pod) ?? explainMemoryKill(pod);
  if (outside) return { state: "failed", note: outside, killed: true };
  for (const { name, state } of allContainers(pod)) {
    if (!state?.terminated) continue;
    const report = parseReport(state.terminated.message);
    if (report?.error) {
      const tries = report.gave_up ? "the pod gave up restarting" : "the pod's engine failed";
      return { state: "failed", note: `${tries}: ${report.error}` };
    }
    if (state.terminated.exitCode !== 0) {
      return { state: "failed", note: explainExit(name, state.terminated) };
    }
  }
  if (pod.status.phase === "Succeeded") return { state: "succeeded" };
  return { state: "failed", note: "the pod failed, and Kubernetes gives no reason" };
}

function explainDisruption(pod: Pod): string | undefined {
  const { metadata, status } = pod;
  const disruption = findCondition(pod, "DisruptionTarget", "True");
  if (status.reason === "DeadlineExceeded") return "the pod ran past its deadline";
  if (status.reason === "Evicted") return `the pod was evicted: ${explain(status)}`;
  if (disruption) return `the pod was evicted: ${explain(disruption)}`;
  if (metadata.deletionTimestamp) return "the pod was deleted";
  // The kubelet turned it away, or its node shut down.
  return status.reason && `its node ended the pod (${status.reason}): ${explain(status)}`;
}

/** A container that ran out of memory, was restarted and then finished is no failure. */
function explainMemoryKill(pod: Pod): string | undefined {
  const wasKilled = allContainers(pod).some(({ state, lastState }) =>
    state?.terminated?.reason === "OOMKilled" ||
    (lastState?.terminated?.reason === "OOMKilled" &&
      parseReport(state?.terminated?.message)?.gave_up)
  );
  return wasKilled ? outOfMemory(pod) : undefined;
}

/** A pod gives up by itself, unless it dies before it can count its starts, as on a full volume. */
function explainCrashLoop(pod: Pod): string | undefined {
  const main = pod.status.containerStatuses?.[0];
  const last = main?.state?.waiting && main.lastState?.terminated;
  if (!last || main.restartCount <= MAX_RESTARTS) return;
  if (last.reason === "OOMKilled") return outOfMemory(pod);
  return `after ${main.restartCount} restarts, ${explainExit(main.name, last)}`;
}

function outOfMemory({ spec }: Pod): string {
  const limit = spec.containers[0].resources?.limits?.memory;
  return `the pod ran out of memory (OOMKilled) at its limit of ${limit}, ` +
    "which is the profile's resources.mem_limit";
}

function explainObstacle({ name, image, state, lastState }: ContainerStatus): string {
  const waiting = state!.waiting!;
  if (PULL_FAILURE.test(waiting.reason ?? "")) {
    return `the pod cannot pull its image ${image}: ${explain(waiting)}`;
  }
  if (lastState?.terminated) return explainExit(name, lastState.terminated);
  return `the pod cannot start: ${explain(waiting)}`;
}

/** A container that wrote no message has the end of its log there. */
function explainExit(container: string, { exitCode, message = "" }: Terminated): string {
  const said = message.trim().replace(/\s+/g, " ").slice(-600).toWellFormed();
  return `the pod's ${container} container exited with ${exitCode}${said && `: ${said}`}`;
}

function allContainers({ status }: Pod): ContainerStatus[] {
  return [...status.initContainerStatuses ?? [], ...status.containerStatuses ?? []];
}

function findCondition({ status }: Pod, type: string, value: string): Explained | undefined {
  return status.conditions?.find((it) => it.type === type && it.status === value);
}

function explain({ reason, message }: Explained): string {
  return message?.trim() || reason || "no reason is given";
}

import assert from "node:assert/strict";
import {
  readPod,
  unsentReport,
} from "../../../../controller/dispatch/executors/kubernetes/status.ts";

const NOW = Date.parse("2027-01-01T12:00:00Z");

const pod = (status, metadata = {}) => ({
  ...{ metadata, status },
  spec: { containers: [{ resources: { limits: { memory: "1Gi" } } }] },
});
const read = (...parts) => readPod(pod(...parts), NOW);
const exited = (exitCode, report, more) => ({
  name: "loop",
  state: { terminated: { exitCode, message: report && JSON.stringify(report), ...more } },
});
const waiting = (reason, message, more) => ({
  phase: "Pending",
  initContainerStatuses: [
    { name: "pack-stage", image: "r/a:1", state: { waiting: { reason, message } }, ...more },
  ],
});
const KILLED_BEFORE = { lastState: { terminated: { exitCode: 137, reason: "OOMKilled" } } };

Deno.test("a pod that was ended from outside names what did it", () => {
  const preempted = { type: "DisruptionTarget", status: "True", message: "preempting for a pod" };
  const causes = [
    [{ reason: "Evicted", message: "Low on memory. " }, /^the pod was evicted: Low on memory\.$/],
    [{ conditions: [preempted] }, /^the pod was evicted: preempting for a pod$/],
    [{ reason: "DeadlineExceeded" }, /past its deadline/],
    [{ reason: "OutOfcpu", message: "no room" }, /^its node ended the pod \(OutOfcpu\): no room/],
    [{ containerStatuses: [exited(137, null, { reason: "OOMKilled" })] }, /out of memory.* 1Gi/],
    [
      { containerStatuses: [{ ...exited(0, { code: 1, gave_up: true }), ...KILLED_BEFORE }] },
      /out of memory/,
    ],
  ];
  for (const [status, cause] of causes) {
    const { ending } = read({ phase: "Failed", ...status });
    assert.deepEqual([ending.state, ending.killed], ["failed", true]);
    assert.match(ending.note, cause);
  }
});

Deno.test("a pod that failed by itself says what its container said", () => {
  const stage = {
    ...exited(1, null, { message: "error: cannot reach\nit\n" }),
    name: "pack-stage",
  };
  assert.deepEqual(read({ phase: "Failed", initContainerStatuses: [stage] }).ending, {
    state: "failed",
    note: "the pod's pack-stage container exited with 1: error: cannot reach it",
  });
  const gaveUp = exited(0, { code: 1, error: "exit 1: no Git", gave_up: true });
  const status = { phase: "Succeeded", containerStatuses: [gaveUp] };
  assert.equal(read(status).ending.note, "the pod gave up restarting: exit 1: no Git");
  assert.ok(unsentReport(pod(status)));
});

Deno.test("a pod that resumed after a kill and reached its verdict succeeded", () => {
  const containerStatuses = [{ ...exited(0, { code: 3 }), ...KILLED_BEFORE }];
  const status = { phase: "Succeeded", containerStatuses };
  assert.deepEqual(read(status).ending, { state: "succeeded" });
  assert.ok(!unsentReport(pod(status)));
});

Deno.test("a container that dies before it can count its starts is given up, with the cause", () => {
  const crashing = (restartCount, terminated) => {
    const state = { waiting: { reason: "CrashLoopBackOff" } };
    const loop = { name: "loop", restartCount, state, lastState: { terminated } };
    return read({ phase: "Running", containerStatuses: [loop] });
  };
  const full = { exitCode: 1, message: "No space left on device" };
  assert.deepEqual(crashing(5, full), { is: "running" });
  assert.equal(
    crashing(6, full).ending.note,
    "after 6 restarts, the pod's loop container exited with 1: No space left on device",
  );
  assert.match(crashing(6, KILLED_BEFORE.lastState.terminated).ending.note, /out of memory/);
});

Deno.test("a pending pod names its obstacle, and ends at once only if that cannot clear", () => {
  const obstacle = (...parts) => read(waiting(...parts)).obstacle;
  assert.equal(obstacle("PodInitializing"), undefined);
  assert.equal(obstacle("ImagePullBackOff", "gone"), "the pod cannot pull its image r/a:1: gone");
  assert.equal(obstacle("CreateContainerConfigError", "no key"), "the pod cannot start: no key");
  const lastState = { terminated: { exitCode: 1, message: "HTTP 421" } };
  assert.match(obstacle("CrashLoopBackOff", "", { lastState }), /exited with 1: HTTP 421/);
  assert.equal(read(waiting("InvalidImageName", "bad")).ending.state, "failed");
});

Deno.test("a deleted pod may send its evidence, unless its node has stopped answering", () => {
  const deletedAt = (time) => read({ phase: "Running" }, { deletionTimestamp: time });
  assert.deepEqual(deletedAt("2027-01-01T12:00:20Z"), {
    is: "leaving",
    cause: "the pod was deleted",
  });
  assert.match(deletedAt("2027-01-01T11:58:00Z").ending.note, /its node does not answer/);
});

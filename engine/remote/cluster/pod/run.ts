// The container of a run pod: resumes if it can, and fails only when a restart could help.

import { join } from "node:path";
import { textIfAny } from "../../../base/files.ts";
import { describeExit } from "../../../base/process/mod.ts";
import { git } from "../../../base/git.ts";
import { type PodContext, runCrucible } from "./child.ts";
import { startHeartbeat } from "./heartbeat.ts";
import { hasJournal, JournalWatcher } from "./journal.ts";
import { MAX_RESTARTS, type PodReport, progressLine, sessionMarker } from "./protocol.ts";
import { commitShippedRepo, shippedRepo } from "./stage.ts";

const WATCH_MS = 1000;
const PLAYBOOK_VERDICTS = [0, 3, 4];
const LOOP_VERDICTS = [0, 1, 2, 4];
const DISMISSED = "its controller has ended the run";

interface Ending {
  /** What the container exits with. */
  code: number;
  report: PodReport;
}

/** Runs `crucible ...args` in the pack at `context.cwd`. */
export async function superviseRun(args: string[], context: PodContext): Promise<Ending> {
  if (!hasController(context)) return await supervise(args, context);
  using heartbeat = await startHeartbeat(context.env);
  const { dismissed } = heartbeat;
  // Exiting 0 keeps a dismissed pod from being restarted.
  if (dismissed.aborted) return { code: 0, report: { code: 1, error: DISMISSED } };
  const signal = AbortSignal.any([context.signal, dismissed]);
  const { code, report } = await supervise(args, { ...context, signal });
  return dismissed.aborted
    ? { code: 0, report: { ...report, error: DISMISSED } }
    : { code, report };
}

function hasController({ env }: PodContext): boolean {
  return Boolean(env.CRUCIBLE_CONTROLLER_URL && env.CRUCIBLE_POD_TOKEN);
}

async function supervise(args: string[], context: PodContext): Promise<Ending> {
  const { cwd, env, log, signal } = context;
  const stateDir = join(cwd, "state");
  const restarts = countRestart(stateDir, env.CRUCIBLE_POD_UID);
  const journal = new JournalWatcher(stateDir, (iter) => log(progressLine(iter)));
  if (hasController(context) && restarts === 0) await prepareRegisteredPack(args, stateDir);
  const report: PodReport = restarts > MAX_RESTARTS
    ? { code: 1, error: "the container was killed at every start" }
    : await attempt(hasJournal(stateDir) ? resuming(args) : args, journal, context);
  const failed = report.error !== undefined;
  const gaveUp = failed && !signal.aborted && restarts >= MAX_RESTARTS;
  if (gaveUp) log(`giving up after ${MAX_RESTARTS} restarts: ${report.error}`);
  const { iter, offset, spent } = journal.poll();
  // An upload that fails makes Crucible exit 1, so any other verdict means it all arrived.
  if (!hasController(context) || failed || report.code === 1) {
    log(sessionMarker(report.code));
    for (const { line } of journal.lines()) log(line);
    if (hasController(context)) report.journal = { bytes: offset, cost_usd: spent };
  }
  return {
    code: failed && !gaveUp ? report.code || 1 : 0,
    report: { ...report, iter, gave_up: gaveUp || undefined },
  };
}

async function attempt(
  args: string[],
  journal: JournalWatcher,
  context: PodContext,
): Promise<PodReport> {
  const before = journal.poll();
  const timer = setInterval(() => journal.poll(), WATCH_MS);
  const exit = await runCrucible(args, context).finally(() => clearInterval(timer));
  const { outcome, offset } = journal.poll();
  const { code } = exit;
  // A loop exits 1 both on an error and when it found no gain. Its journal tells them apart.
  const loopEnded = outcome !== undefined && outcome !== "error" &&
    (offset > before.offset || !["stopped", "waiting"].includes(outcome));
  const reachedVerdict = args[0] === "plan"
    ? PLAYBOOK_VERDICTS.includes(code)
    : LOOP_VERDICTS.includes(code) && loopEnded;
  if (context.signal.aborted) return { code, outcome, error: "the pod was told to stop" };
  if (reachedVerdict) return { code, outcome };
  return { code, outcome, error: describeExit(exit) };
}

async function prepareRegisteredPack(args: string[], stateDir: string): Promise<void> {
  const path = args.find((arg) => arg.startsWith("--manifest="))?.replace("--manifest=", "");
  if (!path) return;
  const manifest = await (await import("../../../pack/manifest/mod.ts")).loadManifest(path);
  const dir = shippedRepo(manifest);
  if (!dir) return;
  // A volume's top folder is root's, and Git refuses a repository that is someone else's.
  for (const safe of [dir, join(dir, ".git")]) {
    await git(["config", "--global", "--add", "safe.directory", safe], { cwd: "/" });
  }
  if (!hasJournal(stateDir)) await commitShippedRepo(manifest);
}

/** A rerun's journal already holds what it reused. */
function resuming(args: string[]): string[] {
  return [...args.filter((arg) => !/^--(rerun-of|from)=/.test(arg)), "--resume"];
}

/** How often this pod's container has started before. A new pod on the same claim starts at 0. */
function countRestart(stateDir: string, podUid = "pod"): number {
  const path = join(stateDir, "pod-starts");
  const earlier = textIfAny(path).split("\n");
  Deno.mkdirSync(stateDir, { recursive: true });
  Deno.writeTextFileSync(path, `${podUid}\n`, { append: true });
  return earlier.filter((uid) => uid === podUid).length;
}

// `crucible serve turn`: takes one turn's work from the controller, does it, and reports.

import { gzipSync } from "node:zlib";
import { UserError } from "../../../dsl/errors.ts";
import { archivePack } from "../../../engine/remote/cluster/pack_archive.ts";
import { startHeartbeat } from "../../../engine/remote/cluster/pod/heartbeat.ts";
import type { Env } from "../../../engine/base/env.ts";
import { patiently, Refused, request } from "../../../engine/runtime/evidence/client.ts";
import { earlierScope } from "../../../engine/lanes/scope/propose/out.ts";
import { rankGrounded, rankText } from "../../../engine/lanes/scope/rank.ts";
import { scope } from "../../../engine/lanes/scope/scope.ts";
import type { ScopeOptions, TurnOptions } from "../../../engine/lanes/scope/types.ts";
import { clip } from "../../../engine/base/text/format.ts";
import { temporaryDir } from "../../../engine/host/workspace/files.ts";
import {
  type Assignment,
  CLAIM_HEADER,
  type TurnEvidenceKind,
  type TurnReport,
} from "./protocol.ts";

type Upload = (kind: TurnEvidenceKind, bytes: Uint8Array) => Promise<unknown>;

const LONGEST_TEXT = 20_000;

type Surroundings = Pick<TurnOptions, "env" | "signal" | "note">;

export async function takeTurnInPod({ env, signal, note }: Surroundings): Promise<void> {
  requireController(env);
  using heartbeat = await startHeartbeat(env);
  if (heartbeat.dismissed.aborted) return;
  using pack = temporaryDir();
  await takeTurn({ env, note, signal: AbortSignal.any([signal, heartbeat.dismissed]) }, pack.path);
}

/** `packDir` outlives the process on the host, and there a scope carries on from it. */
export async function takeTurn(
  { env, signal, note }: Surroundings,
  packDir: string,
): Promise<void> {
  const send = connect(env);
  const job: Assignment = await patiently(() => send("POST", "claim"));
  const upload: Upload = (kind, bytes) =>
    patiently(() => send("PUT", `evidence/${kind}`, new Uint8Array(bytes)));
  const log: string[] = [];
  let spent = 0;
  let outage = false;
  const options: TurnOptions = {
    signal,
    note,
    maxCost: job.maxCost,
    agentCmd: job.agentCmd,
    env: { ...env, ...job.cloneEnv },
    overrides: { ...job.overrides, computeDriver: env.CRUCIBLE_COMPUTE_DRIVER },
    onLog: (line) => log.push(`${line}\n`),
    onOutage: () => outage = true,
    // So that a turn which is killed is booked for what it had spent.
    onSpend(cost_usd) {
      spent = cost_usd;
      send("POST", "reports", JSON.stringify({ cost_usd })).catch(() => {});
    },
  };
  const work = job.kind === "scope"
    ? draft(job, { ...options, packDir }, upload)
    : rank(job, options);
  const report = await work.catch((error): TurnReport => {
    if (signal.aborted) return { cost_usd: spent, cost_unknown: true };
    if (!(error instanceof UserError)) throw error;
    return { cost_usd: spent, error: clip(error.message, LONGEST_TEXT) };
  });
  await patiently(() => send("POST", "reports", JSON.stringify({ ...report, outage })));
  if (log.length === 0) return;
  await upload("scope-transcript", gzipSync(log.join(""))).catch((error) => {
    if (!(error instanceof Refused)) throw error;
    note(`the transcript was not kept: ${error.message}`);
  });
}

function requireController(env: Env) {
  const { CRUCIBLE_CONTROLLER_URL: url, CRUCIBLE_POD_TOKEN: token, CRUCIBLE_TURN_ID: id } = env;
  if (!url || !token || !id) throw new UserError("only a controller starts this command");
  return { url, token, id };
}

function connect(env: Env) {
  const { url, token, id } = requireController(env);
  const headers = { [CLAIM_HEADER]: crypto.randomUUID() };
  return async (method: string, path: string, body?: BodyInit) =>
    (await request(`${url}/api/turns/${id}/${path}`, token, { method, headers, body })).json();
}

async function rank(job: Assignment, options: TurnOptions): Promise<TurnReport> {
  const { kind, goal: issue, cloneUrl: workspace, repoRef: ref } = job;
  const { cost_usd, cost_unknown, over_budget: _, ...outcome } = kind === "text-rank"
    ? await rankText({ ...options, issue })
    : await rankGrounded({ ...options, issue, workspace, ref });
  return { cost_usd, cost_unknown, ..."error" in outcome ? outcome : { verdict: outcome } };
}

async function draft(job: Assignment, options: ScopeOptions, upload: Upload): Promise<TurnReport> {
  const { goal, cloneUrl: repo, repoRef, tier } = job;
  const { packDir } = options;
  const again = earlierScope(packDir) && { resume: true, force: true };
  const rounds = { refineRounds: 3, gamingRefineRounds: 1 };
  const propose = { repo, repoRef, tier, ...rounds, authoritative: !goal.external };
  const { cost_unknown, ...report } = await scope({ ...options, ...again, goal, propose });
  if (report.digest) await upload("scope-pack", await archivePack(packDir));
  for (const stage of report.stages) {
    stage.detail = clip(stage.detail.replaceAll(`${packDir}/`, ""), LONGEST_TEXT);
  }
  return { cost_usd: report.cost, cost_unknown, report };
}

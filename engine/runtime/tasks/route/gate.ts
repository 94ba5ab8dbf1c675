// A human gate. Its first attempt records the questions and the evidence, and waits with no
// process. The next, once the inbox has an answer, turns that into the route's output.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { messageOf } from "../../../../dsl/errors.ts";
import { type Json, type JsonObject, objectOf, own, parseJson } from "../../../../dsl/json.ts";
import { takesSeveral } from "../../../../dsl/plan/queries.ts";
import { type RouteTask, UNCERTAIN } from "../../../../dsl/plan/types.ts";
import { redactBytes } from "../../../base/process/mod.ts";
import { sha256 } from "../../../base/text/digest.ts";
import { guessMediaType } from "../../../base/text/media_type.ts";
import { replaceFile } from "../../../host/workspace/files.ts";
import { elapsedSecs } from "../../../journal/clock.ts";
import { type DecisionWait, rowName } from "../../../journal/events.ts";
import type { GateAnswer } from "../../../journal/loop_events.ts";
import type { Evidence, EvidenceFile } from "../../../journal/gates.ts";
import { evidencePath, filesPath } from "../../../journal/paths.ts";
import type { Job, Outcome } from "../../executor/mod.ts";
import type { Host } from "../host.ts";
import { failed, passed } from "../outcomes.ts";
import { postJson } from "../post.ts";
import { MARKDOWN, renderTemplate } from "../template.ts";
import { type Asked, BadDecision, recordAnswer } from "./answers.ts";
import { runUrl } from "../../evidence/client.ts";

const MAX_EVIDENCE_BYTES = 16 << 20;

export async function runGate(
  task: RouteTask,
  asked: Asked[],
  job: Job,
  host: Host,
): Promise<Outcome> {
  if (!host.workspace || host.journal.state.start!.lane !== "playbook") {
    return failed("a human gate can wait only in a playbook: crucible plan run --manifest FILE");
  }
  const gate = job.plan.open.get(job.id.task)!.gate ?? await open(task, asked, job, host);
  if (job.answer !== undefined) {
    return passed(gateOutput(asked, gate, job.answer as GateAnswer | null));
  }
  const note = asked.map(({ question }) => question.instructions).join(" ");
  return await tellController(gate, job, host) ?? { status: "blocked", note, waits: true };
}

async function open(task: RouteTask, asked: Asked[], job: Job, host: Host): Promise<DecisionWait> {
  const { journal, env, processes } = host;
  const limit = Number(env.CRUCIBLE_DECISION_EVIDENCE_MAX_BYTES) || MAX_EVIDENCE_BYTES;
  const evidence = await gather(task, asked, job, host, limit);
  const masked = () =>
    JSON.stringify(
      evidence,
      (key, value) =>
        typeof value === "string" && key !== "base64" ? processes.redact(value) : value,
    );
  const review = task.decider.kind === "human" ? task.decider.review : undefined;
  try {
    // Masked first: once the template has escaped or cut a secret, no mask matches it.
    if (review !== undefined) {
      evidence.review = renderTemplate(review, parseJson(masked()), MARKDOWN);
    }
  } catch (error) {
    throw new BadDecision(`its review template failed: ${messageOf(error).split("\n")[0]}`);
  }
  const text = masked();
  if (Buffer.byteLength(text) > limit) throw tooLarge(limit);
  const file = join(host.stateDir!, evidencePath(job.id));
  replaceFile(file, text);
  const { timeoutSecs } = task;
  return journal.append({
    kind: "decision_wait",
    ...job.id,
    request: crypto.randomUUID(),
    evidence_digest: `sha256:${sha256(text)}`,
    expires_at: timeoutSecs ? new Date(journal.now() + timeoutSecs * 1000).toISOString() : null,
    questions: asked.map(({ question, options }) => ({
      id: question.id,
      ask: question.instructions,
      options,
      multiple: takesSeveral(question),
    })),
  }) as DecisionWait;
}

async function gather(
  task: RouteTask,
  asked: Asked[],
  job: Job,
  { journal, journal: { state }, workspace, stateDir, processes }: Host,
  limit: number,
): Promise<Evidence> {
  let room = limit;
  const filesOf = (name: string): EvidenceFile[] =>
    job.files.filter(({ node }) => node === name).flatMap(({ key, paths }) =>
      paths.map((path) => {
        const file = join(stateDir!, filesPath(job.id, { node: name, key }), path);
        if ((room -= Deno.statSync(file).size) < 0) throw tooLarge(limit);
        const bytes = Buffer.from(redactBytes(Deno.readFileSync(file), processes.redact));
        const shown = key === undefined || key === job.id.key ? path : `${key}/${path}`;
        return {
          path: shown,
          media_type: guessMediaType(path, bytes),
          base64: bytes.toString("base64"),
        };
      })
    );
  const { rows, admitted } = job.plan;
  const inputs = task.dependsOn.map((name) => {
    const { status, output } = rows.get(rowName({ node: name, key: job.id.key })) ??
      rows.get(name)!;
    const files = filesOf(name);
    return [name, { status, output, ...files.length > 0 && { files } }] as const;
  });
  const gated = admitted.tasks.flatMap(({ name, kind, needs, when }) =>
    task.questions.filter(({ id }) => when.startsWith(`${task.name}.${id} in `)).map(({ id }) => (
      { name, kind, needs, question: id, labels: when.split(" ").at(-1)!.split("|") }
    ))
  );
  const picks = asked.filter(({ question }) => question.type === "pick")
    .map(({ question, options }) => [question.id, options.map(({ label }) => label)] as const);
  const { patch: diff, stat: diffstat } = await workspace!.diff(
    state.start!.base!,
    workspace!.head(),
  );
  return {
    inputs: objectOf(inputs),
    run: {
      spent_usd: state.spent,
      elapsed_secs: Math.round(elapsedSecs(state, journal.now())),
      max_cost_usd: state.maxCost ?? null,
      max_time_secs: state.maxSecs,
    },
    gated,
    diff,
    diffstat,
    item: job.id.key,
    choices: picks.length > 0 ? objectOf(picks) : undefined,
  };
}

function tooLarge(limit: number): BadDecision {
  return new BadDecision(
    `its evidence is over the limit of ${limit} bytes (CRUCIBLE_DECISION_EVIDENCE_MAX_BYTES)`,
  );
}

/** Nothing once a controller has the gate, or if the run has no controller. */
async function tellController(
  gate: DecisionWait,
  job: Job,
  host: Host,
): Promise<Outcome | undefined> {
  const { env } = host;
  if (!env.CRUCIBLE_CONTROLLER_URL || !env.CRUCIBLE_POD_TOKEN) return;
  const { task, questions, evidence_digest, expires_at } = gate;
  const evidence = Deno.readTextFileSync(join(host.stateDir!, evidencePath(job.id)));
  const reply = await postJson({
    url: `${runUrl(env)}/decisions`,
    headers: { authorization: `Bearer ${env.CRUCIBLE_POD_TOKEN}` },
    body: { task, questions, evidence, evidence_digest, expires_at },
    service: "the controller",
    timeoutMs: 60_000,
  }, job);
  return typeof reply === "string" ? undefined : reply;
}

/** An answer of null is the gate's expiry. */
function gateOutput(asked: Asked[], gate: DecisionWait, answer: GateAnswer | null): JsonObject {
  const answers = asked.map((each): [string, Json] => {
    const { question } = each;
    const labels = own(answer?.labels, question.id) ?? [];
    if (question.type === "pick") return [question.id, labels];
    const recorded = recordAnswer(each, new Map(labels.map((label) => [label, 1])));
    const all = labels.length > 0 ? labels : [UNCERTAIN];
    return [question.id, takesSeveral(question) ? { ...recorded, labels: all } : recorded];
  });
  const { evidence_digest } = gate;
  const decision = answer ?? { outcome: "expired", decided_by: null, evidence_digest };
  return objectOf([...answers, ["decision", decision as Json]]);
}

// A report: the engine renders the pack's template and posts it. No task can write or skip it.

import { Buffer } from "node:buffer";
import { messageOf, UserError } from "../../../../dsl/errors.ts";
import type { EmittedField, ReportTask } from "../../../../dsl/plan/mod.ts";
import { claimOutput } from "../../../host/agents/outputs.ts";
import { type Job, type Outcome, verdictOf } from "../../executor/mod.ts";
import { isAcceptable, type PlanState, taskRows } from "../../../journal/plan_state.ts";
import { runLink } from "../../run/environment.ts";
import { formatCost } from "../../../base/text/format.ts";
import { declaredFields } from "../fields.ts";
import type { Host } from "../host.ts";
import { failed, passed } from "../outcomes.ts";
import { postJson } from "../post.ts";
import { type Card, fieldText, slackMessage } from "./card.ts";
import { renderTemplate } from "./template.ts";
import { summarize } from "../../../journal/summary.ts";

const LISTED_TASKS = 20;
const MAX_FIELD_BYTES = 2000;
const BODY_LIMIT = { variable: "CRUCIBLE_REPORT_BODY_MAX_BYTES", usual: 3000, most: 3000 };
const RESULT_LIMIT = { variable: "CRUCIBLE_REPORT_RESULT_MAX_BYTES", usual: 16384, most: 65536 };

export async function runReport(task: ReportTask, job: Job, host: Host): Promise<Outcome> {
  const url = host.env.SLACK_WEBHOOK_URL?.trim();
  if (!url) return failed("it has no destination: set SLACK_WEBHOOK_URL");
  if (!/^https?:/.test(url) || !URL.canParse(url)) return failed("SLACK_WEBHOOK_URL is not a URL");
  let card: Card;
  try {
    card = buildCard(task, job.plan, host);
  } catch (error) {
    if (error instanceof UserError) return failed(error.message);
    throw error;
  }
  const refusal = job.attempt === 1 && refusedByOutputs(task, host);
  if (refusal) return failed(refusal);
  const reply = await postJson({
    url,
    body: slackMessage(card),
    service: "Slack",
    timeoutMs: 30_000,
  }, job);
  return typeof reply === "string" ? passed({ status: "delivered" }) : reply;
}

function buildCard(task: ReportTask, plan: PlanState, { env, journal: { state } }: Host): Card {
  const rows = taskRows(plan);
  const ending = verdictOf(state, plan);
  const facts = {
    verdict: plan.failure || ending.outcome === "budget" ? "fail" as const : "pass" as const,
    passed: rows.filter((row) => row.status === "pass").length,
    failed: rows.filter((row) => !isAcceptable(row.status)).length,
    run: env.CRUCIBLE_RUN_DISPLAY_NAME || env.CRUCIBLE_RUN_NAME || "local",
    result: resultOf(task, plan),
  };
  const runUrl = runLink(env);
  checkSize("the result", JSON.stringify(facts.result?.output ?? {}), RESULT_LIMIT, env);
  for (const [name, value] of Object.entries(facts.result?.output ?? {})) {
    const bytes = Buffer.byteLength(fieldText(name, value));
    if (bytes > MAX_FIELD_BYTES) {
      throw new UserError(`the field "${name}" is ${bytes} bytes, over Slack's ${MAX_FIELD_BYTES}`);
    }
  }
  const tasks = rows.slice(0, LISTED_TASKS)
    .map(({ task: name, status, cost_usd }) => ({ name, status, cost_usd }));
  const body = render(task.template, { ...facts, tasks, spent_usd: state.spent, run_url: runUrl });
  checkSize("the body", body, BODY_LIMIT, env);
  return {
    ...facts,
    runUrl,
    body,
    cost: formatCost(state.spent, state.costUnknown),
    warnings: [...ending.outcome === "budget" ? [ending.reason] : [], ...summarize(state).warnings],
    severityField: task.severityField,
  };
}

function resultOf({ result: name }: ReportTask, plan: PlanState): Card["result"] {
  if (name === undefined) return;
  // After an early completion the task may have no row.
  const { status, output } = plan.rows.get(name) ?? { status: "not_taken" as const };
  if (status !== "pass") return { name, status };
  const { emits } = plan.admitted.tasks.find((task) => task.name === name)!;
  return { name, status, output: declaredFields(emits as EmittedField[], output) };
}

function render(template: string, context: unknown): string {
  try {
    return renderTemplate(template, context);
  } catch (error) {
    throw new UserError(`its template failed: ${messageOf(error).split("\n")[0]}`);
  }
}

function checkSize(what: string, text: string, limit: typeof BODY_LIMIT, env: Host["env"]): void {
  const { variable, usual, most } = limit;
  const given = env[variable]?.trim();
  if (given && !/^[1-9]\d*$/.test(given)) {
    throw new UserError(`${variable} must be a number of bytes, not ${JSON.stringify(given)}`);
  }
  const allowed = Math.min(Number(given || usual), most);
  const bytes = Buffer.byteLength(text);
  if (bytes > allowed) {
    throw new UserError(`${what} is ${bytes} bytes, over the limit of ${allowed} (${variable})`);
  }
}

function refusedByOutputs(
  task: ReportTask,
  { manifest, env, stateDir, journal }: Host,
): string | undefined {
  if (!manifest || !stateDir) return;
  return claimOutput({ manifest, env, stateDir, record: (event) => journal.append(event) }, {
    kind: "chat-message",
    tool: task.name,
  });
}

// A report: the engine renders the pack's template, and posts it or writes it to a file.
// No task can write or skip it.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { messageOf, UserError, userMessage } from "../../../../dsl/errors.ts";
import { tryParseJson } from "../../../../dsl/json.ts";
import { urlVariable } from "../../../../dsl/plan/queries.ts";
import { rowName } from "../../../journal/events.ts";
import { filesPath } from "../../../journal/paths.ts";
import type { EmittedField, ReportTask } from "../../../../dsl/plan/mod.ts";
import { claimOutput } from "../../../host/agents/outputs.ts";
import { type Job, type Outcome, planVerdict } from "../../executor/mod.ts";
import { isAcceptable, type PlanState, type Row, taskRows } from "../../../journal/plan_state.ts";
import { runLink } from "../../run/environment.ts";
import { formatCost } from "../../../base/text/format.ts";
import { declaredFields } from "../fields.ts";
import type { Host } from "../host.ts";
import { failed, passed } from "../outcomes.ts";
import { postJson } from "../post.ts";
import { type Card, escapeSlack, fieldText, slackMessage } from "./card.ts";
import { type Dialect, PLAIN, renderTemplate } from "../template.ts";
import { summarize } from "../../../journal/summary.ts";
import { withFolder } from "../../../base/files.ts";

const LISTED_TASKS = 20;
const MAX_FIELD_BYTES = 2000;
const BODY_LIMIT = { variable: "CRUCIBLE_REPORT_BODY_MAX_BYTES", usual: 3000, most: 3000 };
const RESULT_LIMIT = { variable: "CRUCIBLE_REPORT_RESULT_MAX_BYTES", usual: 16384, most: 65536 };

export const SLACK: Dialect = { markup: "&<>", escape: escapeSlack };

export async function runReport(task: ReportTask, job: Job, host: Host): Promise<Outcome> {
  const { destination } = task;
  try {
    const facts = templateFacts(task, job.plan, host);
    if (destination === "slack") {
      return await post(task, () => slackMessage(buildCard(task, facts, host)), job, host);
    }
    const text = render(task.template, facts, PLAIN);
    if ("path" in destination) return write(destination.path, text, job, host);
    return await post(task, () => destination.raw ? rawBody(text) : { text, ...facts }, job, host);
  } catch (error) {
    return failed(userMessage(error));
  }
}

/** Beside other tasks' declared files, so that it is part of the run's record and not of its result. */
function write(path: string, text: string, job: Job, { stateDir, journal }: Host): Outcome {
  const file = stateDir ? join(stateDir, filesPath(job.id, job.id), path) : path;
  Deno.writeTextFileSync(withFolder(file), `${text}\n`);
  journal.append({ kind: "note", msg: `${job.id.task} wrote ${file}` });
  return { ...passed({ status: "delivered" }), files: stateDir ? [path] : undefined };
}

async function post(
  task: ReportTask,
  build: () => unknown,
  job: Job,
  host: Host,
): Promise<Outcome> {
  const variable = urlVariable(task)!;
  const url = host.env[variable]?.trim();
  if (!url) return failed(`it has no destination: set ${variable}`);
  if (!/^https?:/.test(url) || !URL.canParse(url)) return failed(`${variable} is not a URL`);
  const body = build();
  const refusal = job.attempt === 1 && refusedByOutputs(task, host);
  if (refusal) return failed(refusal);
  const service = task.destination === "slack" ? "Slack" : "the webhook";
  const reply = await postJson({ url, body, service, timeoutMs: 30_000, quote: errorCode }, job);
  return typeof reply === "string" ? passed({ status: "delivered" }) : reply;
}

/** Whoever binds a destination must not get to read, through a note, what this host can reach. */
function errorCode(reply: string): string {
  return /^[a-z_]{1,40}$/.test(reply) ? reply : "its reply is not shown";
}

function rawBody(text: string): unknown {
  const body = tryParseJson(text);
  if (body !== undefined) return body;
  throw new UserError("a raw template must render JSON; insert each value with | tojson");
}

/** What the template can read. */
function templateFacts(task: ReportTask, plan: PlanState, { env, journal: { state } }: Host) {
  const rows = taskRows(plan);
  const ending = planVerdict(state, plan);
  const listed = task.destination === "slack" ? rows.slice(0, LISTED_TASKS) : rows;
  return {
    verdict: plan.failure || ending.outcome === "budget" ? "fail" as const : "pass" as const,
    passed: rows.filter((row) => row.status === "pass").length,
    failed: rows.filter((row) => !isAcceptable(row.status)).length,
    run: env.CRUCIBLE_RUN_DISPLAY_NAME || env.CRUCIBLE_RUN_NAME || "local",
    run_url: runLink(env),
    spent_usd: state.spent,
    warnings: [...ending.outcome === "budget" ? [ending.reason] : [], ...summarize(state).warnings],
    tasks: listed.map(({ task: name, status, cost_usd }) => ({ name, status, cost_usd })),
    result: reportedResult(task, plan),
  };
}

function buildCard(task: ReportTask, facts: ReturnType<typeof templateFacts>, host: Host): Card {
  const { env, journal: { state } } = host;
  checkSize("the result", JSON.stringify(facts.result?.output ?? {}), RESULT_LIMIT, env);
  for (const [name, value] of Object.entries(facts.result?.output ?? {})) {
    const bytes = Buffer.byteLength(fieldText(name, value));
    if (bytes > MAX_FIELD_BYTES) {
      throw new UserError(`the field "${name}" is ${bytes} bytes, over Slack's ${MAX_FIELD_BYTES}`);
    }
  }
  const body = render(task.template, facts, SLACK);
  checkSize("the body", body, BODY_LIMIT, env);
  return {
    ...facts,
    runUrl: facts.run_url,
    body,
    cost: formatCost(state.spent, state.costUnknown),
    severityField: task.severityField,
  };
}

function reportedResult({ result: name }: ReportTask, plan: PlanState): Card["result"] {
  if (name === undefined) return;
  // After an early completion the task may have no row.
  const { emits } = plan.admitted.tasks.find((task) => task.name === name)!;
  const told = (row?: Row) => ({
    status: row?.status ?? "not_taken",
    ...row?.status === "pass" && { output: declaredFields(emits as EmittedField[], row.output) },
  });
  const row = plan.rows.get(name);
  const instances = row?.keys?.map((key) => {
    const rounds = plan.rows.values().filter((it) =>
      it.node === name && it.key === key && it.round
    );
    return {
      key,
      ...told(plan.rows.get(rowName({ node: name, key }))),
      rounds: [...rounds].length,
    };
  });
  return { name, ...told(row), ...instances && { instances } };
}

function render(template: string, context: unknown, dialect: Dialect): string {
  try {
    return renderTemplate(template, context, dialect);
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

// The `api` harness: the engine itself calls the model, and applies the edits in its reply. No
// program runs, so no backend has a part in it.

import { messageOf, UserError } from "../../../../dsl/errors.ts";
import type { Effort } from "../../../../dsl/plan/types.ts";
import { withFolder } from "../../../base/files.ts";
import { providerAt } from "../../../base/inference/providers.ts";
import { anySignal } from "../../../base/signals.ts";
import { clip } from "../../../base/text/format.ts";
import { RESULT_FILE } from "../../workspace/tree/excludes.ts";
import { noPriceMessage, Prices } from "../pricing.ts";
import type { Conversation } from "../sessions.ts";
import { choicesFor } from "../settings.ts";
import type { Verdict } from "../transcript.ts";
import type { AgentContext, Findings, TurnRequest, TurnResult, TurnSettings } from "../types.ts";
import { Bill } from "./bill.ts";
import { type Answer, ask, type Said, tokensIn } from "./call.ts";
import { applyEdits } from "./edits.ts";
import { type Endpoint, endpointFor } from "./endpoint.ts";
import { filesToShow, writeFiles } from "./files.ts";
import { recall, remember } from "./history.ts";
import { feedback, SYSTEM, withFiles } from "./prompt.ts";
import { BadReply, parseReply } from "./reply.ts";

/** The first, and those that follow a reply that did not apply. */
const MOST_CALLS = 3;
const LONGEST_TEXT = 16_000;
const SUMMARY_FILE = "CANDIDATE.md";

interface Exchange {
  endpoint: Endpoint;
  effort: Effort;
  bill: Bill;
  messages: Said[];
}

export async function apiTurn(
  context: AgentContext,
  request: TurnRequest,
  before?: Conversation,
): Promise<TurnResult> {
  const { model, effort } = choicesFor(context, request);
  // A proposal's prompt says all that has gone before.
  const remembers = !request.scope;
  const messages = remembers ? recall(context, before) : [];
  let bill: Bill | undefined;
  let verdict: Verdict;
  request.onEvent({ kind: "init", harness: "api", model });
  try {
    const endpoint = endpointFor(context, model);
    bill = new Bill(await Prices.load(context), priceNames(model!, endpoint), request);
    verdict = await converse(context, request, { endpoint, effort, bill, messages });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    verdict = { ending: "fatal", note: messageOf(error) };
  }
  const { ending, retryAt } = verdict;
  const note = clip(context.processes.redact(verdict.note).replace(/\s+/g, " ").trim(), 500);
  if (ending === "transport" || ending === "fatal") {
    request.onEvent({ kind: "error", message: note });
  }
  const cost_usd = bill?.unknown ? undefined : bill?.usd;
  request.onEvent({ kind: "result", subtype: ending === "done" ? "success" : ending, cost_usd });
  const last = messages.at(-1);
  const text = last?.role === "assistant" ? last.text : "";
  const conversation = remembers && text
    ? remember(context, messages, request.tree.dir)
    : undefined;
  const costUnknown = bill?.unknown ?? false;
  return { ending, note, retryAt, text, costUnknown, harness: "api", model, conversation };
}

async function converse(
  context: AgentContext,
  request: TurnRequest,
  { endpoint, effort, bill, messages }: Exchange,
): Promise<Verdict> {
  const { timeoutMs = (context.manifest.agent.timeout ?? Infinity) * 1000 } = request;
  const late = timeoutMs < 2 ** 31 ? AbortSignal.timeout(Math.ceil(timeoutMs)) : undefined;
  const shown = await filesToShow(request.tree.dir, request.scope);
  messages.push({
    role: "user",
    text: withFiles(request.prompt, request.follow ? new Map() : shown),
  });
  for (let calls = 1;; calls++) {
    const answer = await ask(endpoint, {
      system: SYSTEM,
      messages,
      effort,
      affordable: bill.affordable(tokensIn(SYSTEM, ...messages.map(({ text }) => text))),
      onRetry: (attempt, message) => request.onEvent({ kind: "retry", attempt, message }),
      signal: anySignal(request.signal, late),
    });
    if (answer.usage) bill.add(answer.usage);
    report(context, request, answer);
    if (answer.failure) {
      if (request.signal.aborted) return { ending: "aborted", note: "the turn was stopped" };
      if (late?.aborted) return { ending: "timeout", note: "the model did not answer in time" };
      const { ending, message: note, retryAt } = answer.failure;
      // The first call was taken, so it is this conversation that is refused, such as for its length.
      return { ending: calls > 1 && ending === "fatal" ? "error" : ending, note, retryAt };
    }
    const isRepeat = calls > 1 && messages.at(-2)!.text === answer.text;
    messages.push({ role: "assistant", text: answer.text || "(no reply)" });
    const problem = apply(request, answer, shown);
    if (!problem) return { ending: "done", note: "" };
    const note = `the reply was not applied: ${problem}`;
    const isSpent = bill.left <= 0 || request.stopIfOverBudget?.();
    if (calls === MOST_CALLS || isRepeat || isSpent) return { ending: "error", note };
    request.onEvent({ kind: "log", text: context.processes.redact(note) });
    messages.push({ role: "user", text: feedback(problem) });
  }
}

/** Returns why the reply does not apply, if it does not. The tree is then as it was. */
function apply(
  { tree, scope, onEvent }: TurnRequest,
  { text, cutOff }: Answer,
  shown: Map<string, string>,
): string | undefined {
  if (cutOff) return "the token limit cut it off; think less, and keep the edits short";
  try {
    const { explanation, edits } = parseReply(text, [...shown.keys()]);
    if (edits.length === 0) return "it has no edit in the form that was asked for";
    const named = edits.map((edit) => scope ? edit : { ...edit, path: edit.path ?? RESULT_FILE });
    const changed = applyEdits(shown, named);
    const edited = [...changed.keys()];
    if (scope && explanation && !changed.has(SUMMARY_FILE)) {
      changed.set(SUMMARY_FILE, `${clip(explanation, LONGEST_TEXT)}\n`);
    }
    writeFiles(tree.dir, changed, { shown, scope });
    for (const summary of edited) onEvent({ kind: "tool", name: "edit", summary });
  } catch (error) {
    if (error instanceof BadReply) return error.message;
    throw error;
  }
}

function report({ processes }: AgentContext, request: TurnRequest, answer: Answer): void {
  for (const kind of ["thinking", "text"] as const) {
    const text = processes.redact(answer[kind]);
    if (!text) continue;
    request.onEvent({ kind, text: clip(text, LONGEST_TEXT) });
    if (!request.logFile) continue;
    Deno.writeTextFileSync(withFolder(request.logFile), `${text}\n`, { append: true });
  }
}

/** A host such as OpenRouter has prices of its own. */
function priceNames(model: string, { url, id }: Endpoint): string[] {
  const provider = providerAt(url);
  return provider && model === id ? [`${provider}/${id}`, model] : [model];
}

export async function checkApi(
  context: AgentContext,
  turn: TurnSettings,
  { ceiling }: { ceiling: boolean },
): Promise<Findings> {
  const { agent } = context.manifest;
  const { model } = choicesFor(context, turn);
  const hasTools = agent.toolbox_dir || agent.broker.enabled || agent.mcp.length > 0;
  const warnings = hasTools
    ? ["the api harness has no tools, so it uses no skill or MCP server"]
    : [];
  try {
    const names = priceNames(model!, endpointFor(context, model));
    const prices = await Prices.load(context);
    const isPriced = names.some((name) => prices.stated(name) ?? prices.listed(name));
    return { problems: ceiling && !isPriced ? [noPriceMessage(model)] : [], warnings };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { problems: [error.message], warnings };
  }
}

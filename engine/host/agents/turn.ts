// One turn: tools, a harness's launch, a backend's run, and the verdict.

import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { own } from "../../../dsl/json.ts";
import type { Env } from "../../base/env.ts";
import type { AgentBinding } from "../../base/inference/mod.ts";
import type { Backend, Job } from "./backends/types.ts";
import type { ToolServers } from "./broker/mod.ts";
import { providerUrl } from "./harnesses/support.ts";
import type { Place } from "./harnesses/types.ts";
import { meter } from "./meter.ts";
import { Prices } from "./pricing.ts";
import type { Conversation } from "./sessions.ts";
import type { Settings } from "./settings.ts";
import { installToolbox } from "./toolbox.ts";
import { Transcript, type Verdict } from "./transcript.ts";
import type { AgentContext, TurnRequest, TurnResult } from "./types.ts";

interface Parts {
  settings: Settings;
  backend: Backend;
  servers?: ToolServers;
  /** The conversation to carry on. */
  conversation?: Conversation;
}

const LOST_CONVERSATION =
  /no (conversation|rollout|session|saved session) found|(session|thread).{0,60}not found/i;
/** How long a harness that has given its answer may take to exit, once it is told to stop. */
const EXIT_GRACE_MS = 5000;

export async function runTurn(
  context: AgentContext,
  request: TurnRequest,
  parts: Parts,
): Promise<TurnResult> {
  const { settings: { harness, model }, conversation } = parts;
  const startAgain = (why: string) => {
    request.onEvent({ kind: "log", text: `starting a new conversation: ${why}` });
    return runTurn(context, request, { ...parts, conversation: undefined });
  };
  const real = Boolean(harness.profile);
  if (conversation && conversation.harness !== harness.name) {
    return startAgain(`the last one was held by ${conversation.harness}`);
  }
  if (conversation && real && conversation.dir !== request.tree.dir) {
    return startAgain(`the last one was held in ${conversation.dir}`);
  }

  const prices = await Prices.load(context);
  const transcript = new Transcript(harness, {
    ...request,
    model,
    before: conversation?.totals,
    prices,
  });
  const key = conversation?.key ?? crypto.randomUUID();
  const verdict = await attempt(context, request, { ...parts, transcript, prices, key }).catch(
    (error): Verdict => ({
      ending: request.signal.aborted
        ? "aborted"
        : error instanceof UserError
        ? "fatal"
        : "transport",
      note: messageOf(error),
    }),
  );
  if (conversation && real && !transcript.acted && LOST_CONVERSATION.test(verdict.note)) {
    return startAgain(`${harness.name} no longer has the last one`);
  }
  const id = transcript.id ?? conversation?.id ?? (real ? undefined : key);
  const totals = transcript.totals ?? conversation?.totals;
  return {
    ...verdict,
    text: transcript.text,
    costUnknown: transcript.costUnknown,
    ...real && { harness: harness.name, model },
    ...id && { conversation: { harness: harness.name, id, key, dir: request.tree.dir, totals } },
  };
}

async function attempt(
  context: AgentContext,
  request: TurnRequest,
  { settings, backend, servers, conversation, transcript, prices, key }: Parts & {
    transcript: Transcript;
    prices: Prices;
    key: string;
  },
): Promise<Verdict> {
  const { manifest: { agent }, inference } = context;
  const { harness, model, effort, sandbox } = settings;
  request.signal.throwIfAborted();
  using stop = stopper(request.signal, transcript);
  let sync = () => Promise.resolve();
  await using access = await servers?.admit({ tree: request.tree, sandbox, sync: () => sync() });
  const reach = backend.reach ?? ((url) => url);
  const reachable = access?.servers.map((server) => ({ ...server, url: reach(server.url) })) ?? [];
  const binding = inference.agent?.url
    ? { ...inference.agent, url: reach(inference.agent.url) }
    : inference.agent;
  using _toolbox = installToolbox(context.manifest, harness, request.tree.dir);
  using watching = new DisposableStack();
  const stated = prices.stated(model);
  const job: Job = {
    harness,
    dir: request.tree.dir,
    sandbox,
    conversationKey: key,
    env: { ...agent.env, ...request.env, ...request.task && { CRUCIBLE_TASK: request.task } },
    urls: [
      ...reachable.map(({ url }) => url),
      ...binding?.url && !backend.shields ? [binding.url] : [],
    ],
    launch(place) {
      if (place.conversations) {
        watching.use(transcript.watch(place.conversations, conversation?.id));
      }
      return harness.launch({
        ...place,
        request,
        agent,
        model,
        effort,
        resume: conversation?.id,
        id: key,
        budgetUsd: stated || !Number.isFinite(request.budgetUsd) ? undefined : request.budgetUsd,
        ...boundAccess(binding, context.env, place),
        servers: reachable,
        report: transcript,
        release: stop.soon,
      });
    },
    supervision: {
      timeoutMs: request.timeoutMs ?? (agent.timeout && agent.timeout * 1000),
      logFile: request.logFile,
      onLine(line, stream) {
        transcript.read(line, stream);
        // Some harnesses would go on retrying a bad key for minutes.
        if (harness.profile && transcript.fatal) stop.soon();
      },
      signal: stop.signal,
    },
    meter: meter(transcript),
    onCopy: (refresh) => sync = refresh,
    log: (text) => request.onEvent({ kind: "log", text }),
  };
  if (harness.profile) request.onEvent({ kind: "init", harness: harness.name, model });
  const exit = await backend.run(job);
  watching.dispose();
  const verdict = transcript.end(exit);
  return verdict.ending === "aborted" ? await confirmedBy(request.signal, verdict) : verdict;
}

/** The binding and its key as the harness gets them: behind the gateway, where there is one. */
function boundAccess(
  binding: AgentBinding | undefined,
  env: Env,
  { shield }: Place,
): { binding?: AgentBinding; key?: string } {
  const key = binding?.key_env && own(env, binding.key_env);
  if (!shield || !binding || !(binding.url || key)) return { binding, key };
  const usual = providerUrl(binding.protocol === "messages" ? "anthropic" : "openai", env);
  const given = shield({ url: binding.url ?? usual, key: key ?? "none" });
  return { binding: { ...binding, url: given.url }, key: given.key };
}

/**
 * A turn is `aborted` only once its signal is. A harness that stops at its own money cap gets there
 * just before the executor; if the executor never agrees, the harness's prices were not ours.
 */
async function confirmedBy(signal: AbortSignal, verdict: Verdict): Promise<Verdict> {
  await sleep(EXIT_GRACE_MS, undefined, { signal }).catch(() => {});
  return signal.aborted ? verdict : { ...verdict, ending: "error" };
}

/** Follows `outer`, but never cuts off a turn between its paid-for answer and its exit. */
function stopper(outer: AbortSignal, transcript: Transcript) {
  const stopped = new AbortController();
  let grace: ReturnType<typeof setTimeout> | undefined;
  const soon = () => {
    if (transcript.finished) grace ??= setTimeout(() => stopped.abort(), EXIT_GRACE_MS);
    else stopped.abort();
  };
  outer.addEventListener("abort", soon);
  return {
    signal: stopped.signal,
    soon,
    [Symbol.dispose]() {
      outer.removeEventListener("abort", soon);
      clearTimeout(grace);
    },
  };
}

// The pipeline's settings, from the controller's environment.

import { parseDuration } from "../../dsl/duration.ts";
import { UserError } from "../../dsl/errors.ts";
import { parseRepo } from "../../engine/remote/github/names.ts";
import { BACKENDS } from "../../engine/pack/manifest/schema/agent.ts";
import { amount, flag, list, oneOf, settingsReader, whole } from "../base/config.ts";
import type { Controller } from "../base/context.ts";
import type { Executor } from "../base/executor_types.ts";

export type PipelineSettings = ReturnType<typeof readSettings>;

const known = new WeakMap<object, PipelineSettings>();

/** The first call, when the controller starts, throws for a setting that is wrong. */
export function pipelineSettings(controller: Controller): PipelineSettings {
  return known.getOrInsertComputed(controller.config, () => readSettings(controller));
}

function readSettings({ config: { env }, executors }: Controller) {
  const read = settingsReader(env);
  const optional = <T>(name: string, parse: (text: string) => T) =>
    read(name, "", (text) => text ? parse(text) : undefined);
  const enabled = read("AUTORESEARCH", "false", flag);
  const executor = (name: string) => enabled ? executorNamed(executors, name) : undefined;
  const scoper = read("SCOPE_EXECUTOR", executors[0].target, executor);
  const grounder = read("GROUNDED_EXECUTOR", scoper?.target ?? "disabled", executor);
  const approvers = read("APPROVERS", "", (text) => list(text.toLowerCase()));
  const packRepo = optional("PACK_REPO", repoName);
  if (packRepo && approvers.length === 0) {
    throw new UserError("CONTROLLER_PACK_REPO needs CONTROLLER_APPROVERS: the logins that approve");
  }
  const tier = (text: string) => oneOf(["T0", "T1", "T2", "T3"])(text.toUpperCase());
  return {
    enabled,
    approvers,
    packRepo,
    /** A kind without one is disabled. */
    executors: {
      "text-rank": scoper ?? grounder ?? executors[0],
      "grounded-rank": grounder,
      "scope": scoper,
    },
    watchedRepos: read("WATCHED_REPOS", "", (text) => list(text).map(repoName)),
    prRepos: read("PR_REPO_MAP", "", (text) => new Map(list(text).map(repoPair))),
    cadenceSecs: read("DISCOVERY_CADENCE_SECS", "300", positive(amount)),
    allowedTiers: read<string[]>("ALLOWED_TIERS", "t0,t1", (text) => list(text).map(tier)),
    prescopeGrounded: read("PRESCOPE_GROUNDED", "true", flag),
    maxScopesPerDay: read("MAX_SCOPES_PER_DAY", "20", whole),
    maxConcurrentTurns: read("MAX_CONCURRENT_TURNS", "2", whole),
    maxFollowUps: read("MAX_FOLLOW_UPS", "3", whole),
    scopeMaxCost: read("PER_RECONCILE_COST_USD", "10", positive(amount)),
    rankMaxCost: read("RANK_MAX_COST_USD", "2", positive(amount)),
    turnMaxSecs: read("TURN_MAX_TIME", "2h", parseDuration),
    retrySecs: read("RETRY_AFTER", "30s", parseDuration),
    iterations: read("RUN_ITERATIONS", "6", positive(whole)),
    backend: optional("TURN_BACKEND", oneOf([...BACKENDS])),
    sandboxImage: optional("TURN_SANDBOX_IMAGE", String),
    rankModel: optional("RANK_MODEL", String),
    agentCmd: optional("TURN_AGENT_CMD", String),
  };
}

function executorNamed(executors: Executor[], name: string): Executor | undefined {
  if (name === "disabled") return;
  const found = executors.find(({ target }) => target === name) ??
    executors.find(({ target }) => name === "pod" && target !== "local");
  if (found) return found;
  const targets = executors.map(({ target }) => target).join(", ");
  throw new UserError(`there is no target "${name}", only ${targets}`);
}

function positive(parse: (text: string) => number): (text: string) => number {
  return (text) => {
    if (parse(text) > 0) return parse(text);
    throw new UserError("it must be above 0");
  };
}

/** GitHub's names ignore case. */
export function repoName(text: string): string {
  parseRepo(text);
  return text.toLowerCase();
}

function repoPair(text: string): [string, string] {
  const [repo, fork] = text.split("=");
  if (fork === undefined) throw new UserError(`"${text}" is not written REPO=FORK`);
  return [repoName(repo), repoName(fork)];
}

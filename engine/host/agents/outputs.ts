// `[outputs]`: how many writes of each kind a run may make, and where. The count is the journal's,
// so it holds across a resume.

import { existsSync } from "node:fs";
import { join, matchesGlob } from "node:path";
import { type JsonObject, own } from "../../../dsl/json.ts";
import { type EventBody, JOURNAL_FILE, readRun } from "../../journal/mod.ts";
import type { Manifest, OutputKind } from "../../pack/manifest/mod.ts";

export interface OutputSettings {
  manifest: Manifest;
  env: Record<string, string>;
  /** `--pr-repo`. */
  prRepo?: string;
}

export interface OutputLimit {
  count: number;
  source: "manifest" | "default";
  /** The one target. With a `scope`, it is the value of `param`. */
  fixed?: string;
  scope?: string;
  param?: string;
}

export interface Write {
  kind: OutputKind;
  /** Who writes, for the journal. */
  tool: string;
  /** Left out by a writer that has only the one place to write to. */
  target?: string;
}

const DEFAULT_COUNTS: Record<OutputKind, number> = {
  "draft-pr": 2,
  "tracker-comment": 2,
  "chat-message": 8,
  "image-push": 100,
  "deploy": 100,
  "workflow-dispatch": 20,
  "gpu-capture": 100,
};

export function outputLimit(
  settings: OutputSettings,
  kind: OutputKind,
  params?: JsonObject,
): OutputLimit {
  const declared = settings.manifest.outputs[kind];
  if (!declared) {
    // A composite's result is of use only if each of its components is published.
    const needed = kind === "draft-pr"
      ? settings.manifest.components.filter(({ pr_repo }) => pr_repo).length
      : 0;
    return {
      count: Math.max(DEFAULT_COUNTS[kind], needed),
      source: "default",
      fixed: defaultTarget(settings, kind),
    };
  }
  const { fixed, open } = declared.target ?? {};
  const named = open?.param && own(params, open.param)?.toString();
  return { count: declared.count, source: "manifest", fixed: fixed ?? named, ...open };
}

/** A kind's limit under the run's own parameters, and how much of it is used. */
export function standing(
  run: OutputSettings & { stateDir: string },
  kind: OutputKind,
): { limit: OutputLimit; written: number } {
  const journal = join(run.stateDir, JOURNAL_FILE);
  const state = existsSync(journal) ? readRun(journal) : undefined;
  const params = state?.plans.values().next().value?.admitted.params ?? state?.start?.params;
  return { limit: outputLimit(run, kind, params), written: state?.outputs.get(kind) ?? 0 };
}

/** Counts one write and returns nothing, or journals the refusal and returns its reason. */
export function claimOutput(
  run: OutputSettings & { stateDir: string; record(event: EventBody): void },
  { kind, tool, target, inGraph }: Write & { inGraph?: boolean },
): string | undefined {
  const { limit, written } = standing(run, kind);
  const refuse = (bound: "target" | "count", detail: string) => {
    run.record({ kind: "output_refused", output_kind: kind, bound, tool, detail });
    return detail;
  };
  // Reports and calls are already as few as the graph says, so only a stated count limits them.
  if (
    (inGraph || (kind === "chat-message" && target === undefined)) && limit.source === "default"
  ) return;
  const misdirected = targetProblem(run.manifest, kind, limit, target);
  if (misdirected) return refuse("target", misdirected);
  if (written >= limit.count) {
    return refuse("count", `[outputs.${kind}] allows ${limit.count} in a run, and none is left`);
  }
  run.record({ kind: "output_written", output_kind: kind, tool, target: target ?? limit.fixed });
}

function targetProblem(
  manifest: Manifest,
  kind: OutputKind,
  { fixed, scope, source }: OutputLimit,
  target = fixed,
): string | undefined {
  const componentRepo = manifest.components.some(({ pr_repo }) => pr_repo && pr_repo === target);
  if (kind === "gpu-capture") return;
  if (kind === "draft-pr" && source === "default" && componentRepo) return;
  if (!fixed && !scope) return `${kind} has no target; give one in [outputs.${kind}]`;
  if (target === undefined) return `[outputs.${kind}] needs a target within ${scope}`;
  const matches = (glob: string) =>
    target === glob || (!target.split("/").includes("..") && matchesGlob(target, glob));
  const missed = [fixed, scope].find((glob) => glob && !matches(glob));
  return missed && `[outputs.${kind}] allows the target ${missed}, not ${JSON.stringify(target)}`;
}

function defaultTarget(
  { manifest: { publish, deploy, build }, env, prRepo }: OutputSettings,
  kind: OutputKind,
): string | undefined {
  const name = deploy?.deploy_name ?? env.FORGE_DEPLOY_NAME;
  const namespace = deploy?.env.FORGE_DEPLOY_NAMESPACE ?? env.FORGE_DEPLOY_NAMESPACE;
  const repos = [...new Set(Object.values(build).flatMap(({ github }) => github?.repo ?? []))];
  return {
    "draft-pr": publish.pr_repo ?? prRepo,
    "tracker-comment": env.CRUCIBLE_ITEM,
    "chat-message": "operator-channel",
    "image-push": deploy?.buildah?.registry ?? env.FORGE_REGISTRY,
    "deploy": name && namespace && `${namespace}/${name}`,
    "workflow-dispatch": repos.length === 1 ? repos[0] : undefined,
    "gpu-capture": undefined,
  }[kind] || undefined;
}

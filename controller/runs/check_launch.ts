// All that can refuse a launch before it is queued.

import { formatDuration, parseDuration } from "../../dsl/duration.ts";
import { messageOf } from "../../dsl/errors.ts";
import type { JsonObject } from "../../dsl/json.ts";
import { didYouMean } from "../../dsl/suggest.ts";
import type { Config } from "../base/config.ts";
import type { Controller } from "../base/context.ts";
import { allInvalid, allValid, ApiError, invalid } from "../base/errors.ts";
import { compilePack, packDescription } from "../catalog/packs/store.ts";
import type { PackDescription } from "../base/pack_types.ts";
import type { LaunchSettings } from "./launch_input.ts";
import type { Run } from "./types.ts";

const DEFAULT_ITERATIONS = 6;

export type CheckedLaunch = Pick<
  Run,
  "pack_digest" | "lane" | "params" | "max_cost" | "max_secs" | "options" | "target"
>;

export async function checkLaunch(
  controller: Controller,
  digest: string,
  settings: LaunchSettings,
  derived: string[] = [],
): Promise<CheckedLaunch> {
  const { params = {}, max_cost, iterations, parallel, patience } = settings;
  const { config, db } = controller;
  let pack = await packDescription(db, digest);
  const options = { iterations, parallel, patience };
  const [, , max_secs, target] = await allValid(
    async () => pack = await packWithParams(controller, digest, params, derived),
    () => checkCost(config, pack, max_cost),
    () => checkTime(config, pack, settings.max_time),
    () => chooseTarget(controller, pack, settings.dispatch_target),
    () => {
      const [loopOnly] = Object.entries(options).find(([, value]) => value !== undefined) ?? [];
      if (pack.lane !== "playbook") options.iterations ??= DEFAULT_ITERATIONS;
      else if (loopOnly) {
        throw invalid(loopOnly, `${loopOnly} is for research loops, not playbooks`);
      }
    },
  );
  const { provider, model } = settings;
  const checked = { pack_digest: digest, lane: pack.lane, params, max_cost, max_secs, target };
  return { ...checked, options: { ...options, provider, model } };
}

/** Compiles the pack for these parameters, and names the field of each one that is wrong. */
export async function packWithParams(
  controller: Controller,
  digest: string,
  params: Record<string, string>,
  derived: string[] = [],
): Promise<PackDescription> {
  const stored = await packDescription(controller.db, digest);
  const declared = Object.keys(stored.schema.properties as JsonObject);
  const given = Object.keys(params);
  const unknown = (group: string, names: string[]) =>
    names.filter((name) => !declared.includes(name)).map((name) => ({
      field: `${group}.${name}`,
      message: `there is no parameter "${name}"${didYouMean(name, declared)}`,
    }));
  const missing = (stored.schema.required as string[]).filter((name) => !given.includes(name));
  const fields = [
    ...unknown("params", given),
    ...unknown("derive", derived),
    ...missing.filter((name) => !derived.includes(name))
      .map((name) => ({ field: `params.${name}`, message: `the parameter "${name}" is required` })),
  ];
  if (fields.length > 0) throw allInvalid(fields);
  if (given.length === 0 || missing.length > 0) return stored;
  return await compilePack(controller, digest, params).catch((error) => {
    if (!(error instanceof ApiError) || error.status !== 422) throw error;
    const fields = error.message.split(/\n(?=the parameter ")/).map((message) => {
      const name = given.find((name) => message.startsWith(`the parameter "${name}"`));
      return { field: name === undefined ? "params" : `params.${name}`, message };
    });
    throw allInvalid(fields);
  });
}

function capsFor(config: Config, lane: PackDescription["lane"]): Config["loopCaps"] {
  return lane === "playbook" ? config.playbookCaps : config.loopCaps;
}

function checkCost(config: Config, { lane }: PackDescription, max_cost: number): void {
  const caps = capsFor(config, lane);
  const limits = { "the cap": caps.maxCost, "the daily ceiling": config.dailyCeilingUsd };
  for (const [name, usd] of Object.entries(limits)) {
    if (max_cost > usd) {
      throw invalid("max_cost", `max_cost is $${max_cost}, over ${name} of $${usd}`);
    }
  }
}

/** Returns the time ceiling, in seconds. */
function checkTime(config: Config, { lane, slowest }: PackDescription, max_time?: string): number {
  const caps = capsFor(config, lane);
  const secs = max_time === undefined ? caps.maxSecs : seconds(max_time);
  const shown = `max_time is ${formatDuration(secs)}`;
  if (secs > caps.maxSecs) {
    throw invalid("max_time", `${shown}, over the cap of ${formatDuration(caps.maxSecs)}`);
  }
  if (lane === "playbook" && slowest && slowest.secs > secs) {
    const timeout = formatDuration(slowest.secs);
    throw invalid("max_time", `${shown}, and the task "${slowest.task}" may take ${timeout}`);
  }
  return secs;
}

function seconds(maxTime: string): number {
  try {
    return parseDuration(maxTime);
  } catch (error) {
    throw invalid("max_time", messageOf(error));
  }
}

function chooseTarget({ executors }: Controller, pack: PackDescription, asked?: string): string {
  const targets = executors.map(({ target }) => target);
  const target = pack.target ?? asked ?? targets[0];
  if (asked !== undefined && asked !== target) {
    throw invalid("dispatch_target", `the pack must run on "${target}", not "${asked}"`);
  }
  if (targets.includes(target)) return target;
  throw invalid("dispatch_target", `there is no target "${target}", only ${targets.join(", ")}`);
}

// The controller's settings, from the environment. None is required.

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseDuration } from "../../dsl/duration.ts";
import { messageOf, UserError } from "../../dsl/errors.ts";
import type { Env } from "../../engine/base/env.ts";

export interface Config {
  /** The whole environment, for the parts that read settings of their own. */
  env: Env;
  dataDir: string;
  address: { hostname: string; port: number };
  /** The origin that people use, if a proxy stands in front. */
  publicUrl?: string;
  /** Webhooks' deliveries are taken only there, and senders know it by `hooksUrl`. */
  hooksAddress?: Config["address"];
  hooksUrl?: string;
  allowedHosts: string[];
  databaseUrl?: string;
  apiToken?: string;
  maxConcurrent: number;
  dailyCeilingUsd: number;
  /** The most that one launch may ask for, by lane. */
  playbookCaps: { maxCost: number; maxSecs: number };
  loopCaps: { maxCost: number; maxSecs: number };
  /** 0 keeps evidence for ever. */
  retentionDays: number;
  compileSecs: number;
  localIsolation: "auto" | "required" | "off";
  /** Variables that local runs inherit, besides the fixed few. */
  localAllowlist: string[];
  /** What local runs may read, besides the system and the toolchains. */
  localPaths: string[];
}

export function readConfig(env: Env, flags: { dataDir?: string; addr?: string } = {}): Config {
  const read = settingsReader(env);
  const dataHome = env.XDG_DATA_HOME || join(env.HOME ?? homedir(), ".local/share");
  return {
    env,
    dataDir: resolve(flags.dataDir ?? read("DATA_DIR", join(dataHome, "crucible"), String)),
    address: flags.addr ? address(flags.addr) : read("API_ADDR", "127.0.0.1:8870", address),
    publicUrl: read("PUBLIC_URL", "", origin),
    hooksAddress: read("HOOKS_ADDR", "", (text) => text ? address(text) : undefined),
    hooksUrl: read("HOOKS_URL", "", origin),
    allowedHosts: read("ALLOWED_HOSTS", "", list),
    databaseUrl: env.DATABASE_URL === "embedded" ? undefined : env.DATABASE_URL || undefined,
    apiToken: read("API_TOKEN", "", String) || undefined,
    maxConcurrent: read("MAX_CONCURRENT_RUNS", read("MAX_CONCURRENT_PODS", "2", String), whole),
    dailyCeilingUsd: read("DAILY_COST_CEILING_USD", "50", amount),
    playbookCaps: {
      maxCost: read("PLAYBOOK_MAX_COST_USD", "25", amount),
      maxSecs: read("PLAYBOOK_MAX_TIME", "4h", parseDuration),
    },
    loopCaps: {
      maxCost: read("RUN_MAX_COST_USD", "25", amount),
      maxSecs: read("LOOP_RUN_MAX_AGE", "24h", parseDuration),
    },
    retentionDays: read("EVIDENCE_RETENTION_DAYS", "30", amount),
    compileSecs: read("COMPILE_TIMEOUT", "60s", parseDuration),
    localIsolation: read("LOCAL_ISOLATION", "auto", oneOf(["auto", "required", "off"])),
    localPaths: read("LOCAL_PATHS", "", (text) => text.split(":").filter(Boolean)),
    localAllowlist: read("LOCAL_SECRET_ALLOWLIST", "", list),
  };
}

export function setting<T>(
  env: Env,
  name: string,
  fallback: string,
  parse: (text: string) => T,
): T {
  try {
    return parse(env[name]?.trim() || fallback);
  } catch (error) {
    throw new UserError(`${name}: ${messageOf(error)}`);
  }
}

/** `setting`, for the names that begin with `prefix`. */
export function settingsReader(env: Env, prefix = "CONTROLLER_") {
  return <T>(name: string, fallback: string, parse: (text: string) => T): T =>
    setting(env, prefix + name, fallback, parse);
}

export function list(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

export function amount(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text);
  throw new UserError(`"${text}" is not a plain number, such as 50 or 0.5`);
}

export function whole(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new UserError(`"${text}" is not a whole number`);
}

export function flag(text: string): boolean {
  return ["true", "1"].includes(oneOf(["true", "false", "1", "0"])(text.toLowerCase()));
}

export function oneOf<const T extends string>(choices: T[]): (text: string) => T {
  return (text) => {
    if (choices.includes(text as T)) return text as T;
    throw new UserError(`"${text}" is not one of ${choices.join(", ")}`);
  };
}

function address(text: string): Config["address"] {
  const [, v6, host, port] = /^(?:\[(.+)\]|([^:]+)):(\d{1,5})$/.exec(text) ?? [];
  if (Number(port) <= 65535) return { hostname: v6 ?? host, port: Number(port) };
  throw new UserError(`"${text}" is not an address; write it like 127.0.0.1:8870`);
}

function origin(text: string): string | undefined {
  if (!text) return;
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && url.pathname === "/") return url.origin;
  throw new UserError(`"${text}" must be a URL without a path, like https://crucible.example.com`);
}

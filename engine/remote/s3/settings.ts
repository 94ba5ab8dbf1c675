// The AWS settings that come from the environment and from the shared files.

import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import type { Env } from "../../base/env.ts";
import { iniSections, textIfAny } from "../../base/files.ts";

/** The keys of the chosen profile, with the credentials file overriding the config file. */
export function readAwsProfile(env: Env): Record<string, string> {
  const name = env.AWS_PROFILE || "default";
  const standard = (file: string) => env.HOME && join(env.HOME, ".aws", file);
  const config = readSection(
    env.AWS_CONFIG_FILE || standard("config"),
    name === "default" ? name : `profile ${name}`,
  );
  const keys = readSection(env.AWS_SHARED_CREDENTIALS_FILE || standard("credentials"), name);
  if (name !== "default" && !config && !keys) {
    throw new UserError(`AWS_PROFILE is "${name}", but the shared AWS files have no such profile`);
  }
  return { ...config, ...keys };
}

export function awsRegion(env: Env): string {
  return env.AWS_REGION || env.AWS_DEFAULT_REGION || readAwsProfile(env).region || "us-east-1";
}

/** The endpoint that replaces AWS's own for a service, without a final slash. */
export function customEndpoint(env: Env, service: "S3" | "STS"): string | undefined {
  const url = env[`AWS_ENDPOINT_URL_${service}`] || env.AWS_ENDPOINT_URL ||
    readAwsProfile(env).endpoint_url;
  if (url && !(/^https?:\/\//.test(url) && URL.canParse(url))) {
    throw new UserError(`AWS_ENDPOINT_URL must be an http or https URL, not "${url}"`);
  }
  return url?.replace(/\/+$/, "");
}

export function awsHost(service: string, region: string): string {
  return `${service}.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
}

function readSection(path: string | undefined, wanted: string): Env | undefined {
  const section = iniSections(textIfAny(path), (name) => name === wanted);
  if (!section) return undefined;
  const pairs = section.split("\n").map((line) => /^(\w+)\s*=\s*(.*)$/.exec(line.trim()));
  return Object.fromEntries(
    pairs.flatMap((pair) => pair ? [[pair[1].toLowerCase(), pair[2]]] : []),
  );
}

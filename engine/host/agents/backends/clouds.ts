// Claude through Bedrock or Vertex: the credentials and hosts that a sandbox then needs. A turn that
// uses neither gets none of them.

import { globSync } from "node:fs";
import { join } from "node:path";
import { fieldOf, isObject, tryParseJson } from "../../../../dsl/json.ts";
import { type Env, filterEnv } from "../../../base/env.ts";

import { iniSections, textIfAny } from "../../../base/files.ts";
import type { Harness } from "../harnesses/types.ts";

export interface CloudAccess {
  env: Env;
  /** By their place under the sandbox's home folder. */
  files: Record<string, string>;
  hosts: string[];
}

const AWS =
  /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_BEDROCK|(DEFAULT_)?REGION|PROFILE|ROLE_(ARN|SESSION_NAME))$/;
const GOOGLE = /^(GOOGLE_CLOUD_(QUOTA_)?PROJECT|GCLOUD_PROJECT|VERTEX_REGION_\w+)$/;
const GOOGLE_LOGIN = ".config/gcloud/application_default_credentials.json";
const WEB_IDENTITY = ".aws/web-identity";

/** `given` is the host's environment with the pack's. `home` is the sandbox's home folder. */
export function cloudAccess({ name, profile }: Harness, given: Env, home: string): CloudAccess {
  if (name !== "claude") return { env: {}, files: {}, hosts: [] };
  // Claude's own set-up of either writes its variables into its settings.
  const stated = fieldOf(tryParseJson(textIfAny(profile!.files(given).settings[0])), "env");
  const env = { ...given, ...isObject(stated) && stated } as Env;
  const isOn = (variable: string) => /^(1|true|yes|on)$/i.test(env[variable] ?? "");
  if (isOn("CLAUDE_CODE_USE_BEDROCK")) return bedrock(env, home);
  return isOn("CLAUDE_CODE_USE_VERTEX") ? vertex(env, home) : { env: {}, files: {}, hosts: [] };
}

function bedrock(env: Env, home: string): CloudAccess {
  const folder = join(env.HOME, ".aws");
  const config = textIfAny(env.AWS_CONFIG_FILE ?? join(folder, "config"));
  const credentials = textIfAny(env.AWS_SHARED_CREDENTIALS_FILE ?? join(folder, "credentials"));
  // Only the profile in use, and those that it builds on.
  const wanted = new Set([env.AWS_PROFILE || "default"]);
  const chosen = (text: string) =>
    iniSections(text, (name) => wanted.has(name.replace(/^(profile|sso-session)\s+/, "")));
  const values = (key: string) =>
    [...`${chosen(config)}\n${chosen(credentials)}`.matchAll(
      new RegExp(`^${key}\\s*=\\s*(\\S+)`, "gm"),
    )]
      .map(([, value]) => value);
  for (const _ of wanted) values("(?:source_profile|sso_session)").forEach((it) => wanted.add(it));
  const sessions = values("sso_start_url").flatMap((url) =>
    globSync("sso/cache/*.json", { cwd: folder })
      .map((name) => [`.aws/${name}`, textIfAny(join(folder, name))]).filter(([, text]) =>
        text.includes(url)
      )
  );
  const identity = textIfAny(env.AWS_WEB_IDENTITY_TOKEN_FILE);
  const regions = [env.AWS_REGION, env.AWS_DEFAULT_REGION, ...values("region")].filter(Boolean);
  const at = (services: string[], regions: string[]) =>
    regions.flatMap((region) => services.map((service) => `${service}.${region}.amazonaws.com`));
  return {
    env: {
      ...filterEnv(env, (name) => AWS.test(name)),
      ...identity && { AWS_WEB_IDENTITY_TOKEN_FILE: join(home, WEB_IDENTITY) },
    },
    files: present({
      ".aws/config": chosen(config),
      ".aws/credentials": chosen(credentials),
      [WEB_IDENTITY]: identity,
      ...Object.fromEntries(sessions),
    }),
    hosts: [
      ...at(["bedrock-runtime", "bedrock", "sts"], regions.length > 0 ? regions : ["us-east-1"]),
      ...at(["portal.sso", "oidc"], values("sso_region")),
      "sts.amazonaws.com",
    ],
  };
}

function vertex(env: Env, home: string): CloudAccess {
  const usual = env.CLOUDSDK_CONFIG
    ? join(env.CLOUDSDK_CONFIG, "application_default_credentials.json")
    : join(env.HOME, GOOGLE_LOGIN);
  const login = textIfAny(env.GOOGLE_APPLICATION_CREDENTIALS ?? usual);
  return {
    env: {
      ...filterEnv(env, (name) => GOOGLE.test(name)),
      ...login && { GOOGLE_APPLICATION_CREDENTIALS: join(home, GOOGLE_LOGIN) },
    },
    files: present({ [GOOGLE_LOGIN]: login }),
    hosts: ["sts.googleapis.com", "iamcredentials.googleapis.com"],
  };
}

function present(files: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(files).filter(([, text]) => text));
}

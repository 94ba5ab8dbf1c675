// The AWS credential chain, limited to sources that the environment names.

import { explained, UserError } from "../../../dsl/errors.ts";
import type { Env } from "../../base/env.ts";
import { fetchWithRetry } from "../../base/http/retry.ts";
import { awsHost, awsRegion, customEndpoint, readAwsProfile } from "./settings.ts";
import { describeAwsError, xmlField } from "./xml.ts";

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  /** Epoch milliseconds. */
  expiresAt?: number;
}

/** The first source that is configured, or nothing, which makes requests anonymous. */
export async function findCredentials(
  env: Env,
  signal?: AbortSignal,
): Promise<Credentials | undefined> {
  return fromVariables(env) ?? await fromWebIdentity(env, signal) ?? fromProfile(env) ??
    await fromContainer(env, signal);
}

function fromVariables(env: Env): Credentials | undefined {
  if (!env.AWS_ACCESS_KEY_ID && !env.AWS_SECRET_ACCESS_KEY) return undefined;
  const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret, AWS_SESSION_TOKEN: token } = env;
  return complete("the environment", id, secret, token);
}

function fromProfile(env: Env): Credentials | undefined {
  const profile = readAwsProfile(env);
  const source = `the AWS profile "${env.AWS_PROFILE || "default"}"`;
  const indirect = ["role_arn", "sso_session", "sso_start_url", "credential_process"]
    .find((key) => profile[key]);
  if (indirect) {
    throw new UserError(
      `${source} uses ${indirect}, which is not supported; put its keys in the environment ` +
        `with: eval "$(aws configure export-credentials --format env)"`,
    );
  }
  const { aws_access_key_id: id, aws_secret_access_key: secret, aws_session_token: token } =
    profile;
  return id || secret ? complete(source, id, secret, token) : undefined;
}

async function fromWebIdentity(env: Env, signal?: AbortSignal): Promise<Credentials | undefined> {
  if (!env.AWS_WEB_IDENTITY_TOKEN_FILE || !env.AWS_ROLE_ARN) return undefined;
  const endpoint = customEndpoint(env, "STS") ?? `https://${awsHost("sts", awsRegion(env))}`;
  const body = new URLSearchParams({
    Action: "AssumeRoleWithWebIdentity",
    Version: "2011-06-15",
    RoleArn: env.AWS_ROLE_ARN,
    RoleSessionName: env.AWS_ROLE_SESSION_NAME || "crucible",
    WebIdentityToken: tokenIn(env, "AWS_WEB_IDENTITY_TOKEN_FILE"),
  });
  const response = await fetchWithRetry(
    () => new Request(endpoint, { method: "POST", body }),
    { signal },
  );
  const xml = await response.text();
  if (!response.ok) {
    const reason = describeAwsError(response.status, xml);
    throw new UserError(`cannot assume the role ${env.AWS_ROLE_ARN}: ${reason}`);
  }
  const fields = ["AccessKeyId", "SecretAccessKey", "SessionToken", "Expiration"];
  return complete("the reply from STS", ...fields.map((name) => xmlField(xml, name)));
}

async function fromContainer(env: Env, signal?: AbortSignal): Promise<Credentials | undefined> {
  const url = env.AWS_CONTAINER_CREDENTIALS_FULL_URI;
  if (!url) return undefined;
  const source = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
  if (!URL.canParse(url)) throw new UserError(`${source} must be a URL, not "${url}"`);
  const token = env.AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE
    ? tokenIn(env, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")
    : env.AWS_CONTAINER_AUTHORIZATION_TOKEN;
  const response = await fetchWithRetry(
    () => new Request(url, { headers: token ? { authorization: token } : {} }),
    { signal },
  );
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new UserError(`${source} answered HTTP ${response.status}`);
  const { AccessKeyId, SecretAccessKey, Token, Expiration } = reply;
  return complete(`the reply from ${source}`, AccessKeyId, SecretAccessKey, Token, Expiration);
}

function tokenIn(env: Env, variable: string): string {
  const what = `cannot read the file that ${variable} names`;
  return explained(what, () => Deno.readTextFileSync(env[variable]).trim());
}

function complete(source: string, ...fields: (string | undefined)[]): Credentials {
  const [accessKeyId, secretAccessKey, sessionToken, expiry] = fields;
  if (!accessKeyId) throw new UserError(`${source} has no AWS access key id`);
  if (!secretAccessKey) throw new UserError(`${source} has no AWS secret access key`);
  return {
    accessKeyId,
    secretAccessKey,
    sessionToken: sessionToken || undefined,
    expiresAt: expiry ? Date.parse(expiry) : undefined,
  };
}

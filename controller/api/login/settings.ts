// The identity provider's settings. Without an issuer, people sign in by link only.

import { UserError } from "../../../dsl/errors.ts";
import { list, settingsReader } from "../../base/config.ts";
import { memberName } from "../../access/teams/names.ts";

export interface OidcSettings {
  issuer: URL;
  clientId: string;
  /** Absent for a public client. */
  clientSecret?: string;
  redirectUrl?: string;
  scopes: string[];
  loginClaim?: string;
  groupsClaim: string;
  /** Member rules, of which whoever signs in must match one. Empty admits everyone. */
  allow: string[];
}

export function readOidcSettings(env: Record<string, string>): OidcSettings | undefined {
  const read = settingsReader(env, "CONTROLLER_OIDC_");
  const issuer = read("ISSUER", "", (text) => text && secureUrl(text));
  const clientId = read("CLIENT_ID", "", String);
  if (!issuer && !clientId) return;
  if (!issuer || !clientId) {
    throw new UserError(
      "set both CONTROLLER_OIDC_ISSUER and CONTROLLER_OIDC_CLIENT_ID, or neither",
    );
  }
  return {
    issuer,
    clientId,
    clientSecret: read("CLIENT_SECRET", "", String) || undefined,
    redirectUrl: read("REDIRECT_URL", "", (text) => text && callbackUrl(text)) || undefined,
    scopes: [...new Set(["openid", ...read("SCOPES", "email profile", list)])],
    loginClaim: read("LOGIN_CLAIM", "", String) || undefined,
    groupsClaim: read("GROUPS_CLAIM", "groups", String),
    allow: read("ALLOW", "", (text) => list(text).map(allowed)),
  };
}

/** Settings of the Rust implementation that ask for a way in which there is not. */
export function unhonouredSettings(env: Record<string, string>): string[] {
  const { CONTROLLER_AUTH_MODE: mode, CONTROLLER_DEV_IDENTITY, CONTROLLER_SESSION_SECURE } = env;
  return [
    mode && mode !== "native" &&
    "CONTROLLER_AUTH_MODE has no effect: a proxy's headers are not trusted",
    CONTROLLER_DEV_IDENTITY &&
    "CONTROLLER_DEV_IDENTITY has no effect: every request needs a credential",
    CONTROLLER_SESSION_SECURE &&
    "CONTROLLER_SESSION_SECURE has no effect: the cookie is Secure if CONTROLLER_PUBLIC_URL is https",
  ].flatMap((warning) => warning || []);
}

function secureUrl(text: string): URL {
  const url = URL.parse(text);
  const local = url?.protocol === "http:" &&
    /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  if (url && (url.protocol === "https:" || local)) return url;
  throw new UserError(`"${text}" must be an https URL`);
}

function callbackUrl(text: string): string {
  if (URL.parse(text)?.pathname === "/auth/callback") return text;
  throw new UserError(`"${text}" must be a URL that ends in /auth/callback`);
}

function allowed(text: string): string {
  const member = memberName.safeParse(text).data;
  if (member && !member.startsWith("team:")) return member;
  throw new UserError(`"${text}" is not a rule such as email-domain:example.com or group:staff`);
}

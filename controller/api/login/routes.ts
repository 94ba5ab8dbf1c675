// `/auth/login` and `/auth/callback`. The browser's cookie ties the one to the other.

import type { Context as HonoContext, Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { html } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { authenticate } from "../../access/auth/authenticate.ts";
import type { Controller } from "../../base/context.ts";
import { ApiError } from "../../base/errors.ts";
import { SESSION_COOKIE } from "../http/context.ts";
import { localPath, plainPage, signIn } from "../http/sign_in.ts";
import { admitIdentity } from "./identity.ts";
import type { IdentityProvider } from "./oidc.ts";
import { readOidcSettings, unhonouredSettings } from "./settings.ts";

const ATTEMPT_COOKIE = "crucible_sign_in";
const ATTEMPT_SECS = 600;

export function mountLogin(app: Hono, controller: Controller): void {
  const { config, url, log } = controller;
  for (const warning of unhonouredSettings(config.env)) log("warn", warning);
  const settings = readOidcSettings(config.env);
  if (!settings) return void app.get("/auth/login", byLinkOnly);

  const redirectUrl = settings.redirectUrl ?? `${url}/auth/callback`;
  let provider: Promise<IdentityProvider> | undefined;
  const identityProvider = () =>
    provider ??= import("./oidc.ts").then((oidc) =>
      new oidc.IdentityProvider(settings, redirectUrl)
    );
  // The prefix keeps a neighbouring subdomain from planting an attempt of its own.
  const prefix = url.startsWith("https:") ? "host" : undefined;

  const route = (path: string, answer: (c: HonoContext) => Promise<Response>) =>
    app.get(path, (c) =>
      answer(c).catch((error) => {
        if (!(error instanceof ApiError)) throw error;
        log("warn", "a sign-in failed", { reason: error.message });
        c.status(error.status as ContentfulStatusCode);
        const again = new URL("/auth/login", redirectUrl);
        return plainPage(
          c,
          html`<p>Not signed in: ${error.message}</p><a href="${again}">Try again</a>`,
        );
      }));

  route("/auth/login", async (c) => {
    const { url, attempt: { state, nonce, verifier } } = await (await identityProvider()).begin();
    const kept = [state, nonce, verifier, localPath(c.req.query("next"))].join(" ");
    const options = { prefix, httpOnly: true, sameSite: "Lax", maxAge: ATTEMPT_SECS } as const;
    setCookie(c, ATTEMPT_COOKIE, kept, options);
    return c.redirect(url);
  });

  route("/auth/callback", async (c) => {
    const [state, nonce, verifier, next] = getCookie(c, ATTEMPT_COOKIE, prefix)?.split(" ") ?? [];
    deleteCookie(c, ATTEMPT_COOKIE, { prefix });
    if (!state || !nonce || !verifier) {
      throw new ApiError(400, "this sign-in began in another browser, or over ten minutes ago");
    }
    const claims = await (await identityProvider())
      .finish(new URL(c.req.url), { state, nonce, verifier });
    const present = await authenticate(controller, { session: getCookie(c, SESSION_COOKIE) });
    const login = await admitIdentity(controller, claims, { settings, signedIn: present?.login });
    await signIn(c, controller, login);
    log("info", "signed in", { login });
    return c.redirect(localPath(next), 303);
  });
}

function byLinkOnly(c: HonoContext): Response | Promise<Response> {
  return plainPage(
    c,
    html`
      <p>Ask an administrator for a sign-in link.</p>
      <p>On the controller's host, <code>crucible serve login-link</code> prints one.</p>
    `,
  );
}

// Signing in with a one-time link. Opening one only shows a button, so that a chat program's
// preview does not use it up.

import type { Context as HonoContext, Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { html } from "hono/html";
import { endSession, redeemLink, SESSION_SECS, startSession } from "../../access/auth/sessions.ts";
import type { Controller } from "../../base/context.ts";
import { SESSION_COOKIE } from "./context.ts";
import { uiBase } from "./ui.ts";

const POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; " +
  "frame-ancestors 'none'";

/** The UI leaves in it the page that was asked for. */
const ASKED_COOKIE = "crucible_next";

const LINK_FORM = html`
  <form method="post">
    <p>This link works once.</p>
    <button class="primary" autofocus>Sign in</button>
  </form>
`;

const LINK_SPENT = html`
  <p>This link was used already, or has expired.</p>
  <p>For a new one, run <code>crucible serve login-link</code> on the controller's host.</p>
`;

export function mountSignIn(app: Hono, controller: Controller): void {
  const { db, log } = controller;
  app.get("/auth/link", (c) => plainPage(c, LINK_FORM));
  app.post("/auth/link", async (c) => {
    const login = await redeemLink(db, c.req.query("token") ?? "");
    if (!login) {
      c.status(401);
      return plainPage(c, LINK_SPENT);
    }
    await signIn(c, controller, login);
    log("info", "signed in", { login });
    const asked = getCookie(c, ASKED_COOKIE);
    if (asked) deleteCookie(c, ASKED_COOKIE, { path: "/auth/link" });
    return c.redirect(localPath(asked), 303);
  });
  app.post("/auth/logout", async (c) => {
    await endSession(db, getCookie(c, SESSION_COOKIE) ?? "");
    deleteCookie(c, SESSION_COOKIE, { path: "/" });
    return c.redirect("/", 303);
  });
}

/** Starts a session, and puts its cookie on the reply. */
export async function signIn(
  c: HonoContext,
  { db, url }: Controller,
  login: string,
): Promise<void> {
  setCookie(c, SESSION_COOKIE, await startSession(db, login), {
    path: "/",
    httpOnly: true,
    sameSite: "Lax",
    secure: url.startsWith("https:"),
    maxAge: SESSION_SECS,
  });
}

/** A page that looks like the UI and needs no script. */
export async function plainPage(
  c: HonoContext,
  content: ReturnType<typeof html>,
): Promise<Response> {
  c.header("content-security-policy", POLICY);
  return await c.html(html`
    <!doctype html>
    <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Sign in to Crucible</title>
      <link rel="icon" href="/favicon.svg">
      <link rel="stylesheet" href="${await uiBase()}/styles.css">
      <main class="door card">
        <h1 class="brand"><img src="/favicon.svg" alt="" width="26" height="26">Crucible</h1>
        ${content}
      </main>
    </html>
  `);
}

/** Where to go afterwards, which is never another site. */
export function localPath(next = "/"): string {
  return /^\/(?![/\\])[!-~]{0,1000}$/.test(next) ? next : "/";
}

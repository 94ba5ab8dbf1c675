import { type Handler, Hono } from "hono";
import type { Controller } from "../../base/context.ts";
import { fullDisk } from "../../base/disk.ts";
import { explainToClient, notFound } from "../../base/errors.ts";
import { mountLogin } from "../login/routes.ts";
import { invoke, type Operation } from "../operations/operation.ts";
import { OPERATIONS } from "../operations/table.ts";
import { sql } from "../../base/store/sql.ts";
import { authenticatedContext } from "./context.ts";
import { safeHeaders, sameSiteOnly } from "./guards.ts";
import { createHooksApp } from "./hooks.ts";
import { limitedBody, readInput } from "./input.ts";
import { mountSignIn } from "./sign_in.ts";
import { mountUi } from "./ui.ts";

/** `ownUrl` is where this process listens. */
export function createApp(controller: Controller, ownUrl: string): Hono {
  const app = new Hono();
  app.onError((error) => errorReply(controller, error));
  app.notFound((c) => errorReply(controller, notFound("route", `${c.req.method} ${c.req.path}`)));
  app.use(safeHeaders);
  // Probes come with whatever Host their sender likes.
  app.get("/healthz", async (c) => {
    const error = fullDisk(controller.config.dataDir);
    if (error) return c.json({ error }, 503);
    const isUp = await controller.db.rows(sql`select 1`).catch(() => false);
    return isUp ? c.json({ status: "ok" }) : c.json({ error: "the database is unreachable" }, 503);
  });
  if (!controller.config.hooksAddress) app.route("/", createHooksApp(controller));
  app.use(sameSiteOnly(controller.config, ownUrl));
  mountSignIn(app, controller);
  mountLogin(app, controller);
  for (const entry of OPERATIONS) {
    const path = entry.path.replace(/\{(\w+)\}/g, ":$1");
    app.on(entry.method, `/api${path}`, route(controller, entry));
    if (entry.name === "metrics") app.get(path, route(controller, entry));
  }
  app.all("/mcp", async (c) => (await import("../mcp/http.ts")).answerMcp(controller, c.req.raw));
  app.all("/api/*", (c) => c.notFound());
  mountUi(app);
  return app;
}

function route(controller: Controller, entry: Operation): Handler {
  return async (c) => {
    const began = performance.now();
    let actor: string | undefined;
    const answer = async () => {
      const context = await authenticatedContext(controller, c.req.raw);
      actor = context.caller.actor;
      const body = entry.upload && limitedBody(c.req.raw, entry.upload.limitBytes);
      const output = await invoke(entry, { ...context, body }, await readInput(entry, c.req));
      return output instanceof Response ? output : Response.json(output, { status: entry.status });
    };
    const response = await answer().catch((error) => errorReply(controller, error));
    const { status } = response;
    const ms = performance.now() - began;
    controller.metrics.countRequest(entry.name, status, ms / 1000);
    // Reads and runs' own reports would drown everything else.
    if (status >= 400 || (entry.method !== "GET" && !actor?.startsWith("run:"))) {
      controller.log("info", "request", {
        operation: entry.name,
        status,
        actor,
        ms: Math.round(ms),
      });
    }
    return response;
  };
}

function errorReply({ log }: Controller, error: unknown): Response {
  const refusal = explainToClient(error);
  if (refusal) {
    const headers = refusal.status === 401 ? { "www-authenticate": "Bearer" } : undefined;
    return Response.json(refusal.body, { status: refusal.status, headers });
  }
  const incident = crypto.randomUUID().slice(0, 8);
  log("error", "a request failed", {
    incident,
    error: error instanceof Error ? error.stack : error,
  });
  const message = `the controller failed; its log has the cause, under the incident ${incident}`;
  return Response.json({ error: message }, { status: 500 });
}

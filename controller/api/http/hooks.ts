// The door for webhooks' deliveries. It tells a stranger nothing: every refusal is the same 404.

import { Hono } from "hono";
import { messageOf } from "../../../dsl/errors.ts";
import type { Controller } from "../../base/context.ts";
import { explainToClient } from "../../base/errors.ts";
import { receive } from "../../runs/schedules/deliveries.ts";
import { limitedBody } from "./input.ts";

const MAX_BODY_BYTES = 512 * 1024;
const REFUSED = { error: "not found" };

export function createHooksApp(controller: Controller): Hono {
  const app = new Hono();
  app.post("/hooks/:id/:token?", async (c) => {
    const { id, token } = c.req.param();
    try {
      const body = await new Response(limitedBody(c.req.raw, MAX_BODY_BYTES)).bytes();
      const delivery = await receive(controller, id, { token, headers: c.req.raw.headers, body });
      if (delivery) return c.json({ delivery }, 202);
    } catch (error) {
      if (explainToClient(error)?.status !== 413) {
        controller.log("error", "cannot take a delivery", { webhook: id, error: messageOf(error) });
        return c.json({ error: "try again later" }, 503);
      }
    }
    return c.json(REFUSED, 404);
  });
  app.notFound((c) => c.json(REFUSED, 404));
  return app;
}

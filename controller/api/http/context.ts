import { parse } from "hono/utils/cookie";
import { authenticate } from "../../access/auth/authenticate.ts";
import { actingAs } from "../../access/teams/standing.ts";
import type { Context, Controller } from "../../base/context.ts";
import { ApiError } from "../../base/errors.ts";

export const SESSION_COOKIE = "crucible_session";

/** The request's caller with the controller. Throws 401 unless it has a live credential. */
export async function authenticatedContext(
  controller: Controller,
  request: Request,
): Promise<Context> {
  const authorization = request.headers.get("authorization");
  const bearer = authorization === null
    ? undefined
    : /^Bearer +(.+)$/i.exec(authorization)?.[1] ?? "";
  const session = parse(request.headers.get("cookie") ?? "", SESSION_COOKIE)[SESSION_COOKIE];
  const caller = await authenticate(controller, { bearer, session });
  if (caller) {
    return {
      ...controller,
      caller: await actingAs(controller, caller, request.headers.get("x-crucible-act-as")),
      recheck: () => authenticatedContext(controller, request),
    };
  }
  throw new ApiError(
    401,
    bearer === undefined
      ? "sign in, or send an API key as `Authorization: Bearer <key>`"
      : "the token is unknown, expired or revoked",
  );
}

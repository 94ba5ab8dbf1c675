// One entry of the operation table, which drives HTTP, OpenAPI, MCP and crux. Every call, from
// any of them, goes through `invoke`.

import { objectOf } from "../../../dsl/json.ts";
import { splitAction } from "../../base/actions.ts";
import * as z from "zod";
import { audit, type Audited } from "../../access/audit.ts";
import { authorize } from "../../access/auth/authorize.ts";
import type { Action, Resource } from "../../base/auth_types.ts";
import type { Context } from "../../base/context.ts";
import { allInvalid } from "../../base/errors.ts";
import { forgetShares } from "../../access/teams/ownership.ts";
import { inputFields, plainWords } from "./fields.ts";
import { stored } from "./support.ts";

export interface Operation<Schema extends z.ZodObject = z.ZodObject, Output = unknown> {
  /** snake_case, and unique. */
  name: string;
  summary: string;
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** Under `/api`. `{name}` takes that field of the input, percent-encoded. */
  path: string;
  /** Fields outside the path are the JSON body, or the query under GET, DELETE and `upload`. */
  input: Schema;
  /** Fields that a request header may also supply, with its name. */
  headers?: Record<string, string>;
  /** The body is bytes, which the handler reads from `context.body`. */
  upload?: { type: string; limitBytes: number };
  /** The handler returns a `Response` of this media type in place of a JSON value. */
  produces?: string;
  /** Of a success. Defaults to 200. */
  status?: number;
  action: Action;
  /** False if it changes nothing, though its method or its action suggests that it does. */
  audited?: false;
  /** It concerns the person, whichever team they act as. */
  personal?: true;
  /** What the action is checked against. Throws 404 if there is no such thing. */
  resource(context: Context, input: z.output<Schema>): Resource | Promise<Resource>;
  handler(context: Context, input: z.output<Schema>): Output | Promise<Output>;
  /** Makes it `crux <name>`, and the MCP tool `crucible_<name>`. */
  command?: {
    name: string;
    /** The fields given as positional arguments. Defaults to those in the path. */
    args?: string[];
    mcp?: false;
    /** A short rendering of a JSON reply. It may hold users' text: make it printable first. */
    text?(output: Output): string;
    /** The reply as a Mermaid diagram, for `--mermaid`. */
    mermaid?(output: NoInfer<Output>): string;
  };
}

type PathFields<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Name | PathFields<Rest>
  : never;

/** An operation as the table writes it. */
interface Definition<Schema extends z.ZodObject, Output, Route>
  extends Omit<Operation<Schema, Output>, "method" | "path" | "input" | "resource"> {
  /** The method and the path, such as `GET /runs/{id}`. */
  route: Route;
  /** Defaults to the path's fields, as text. */
  input?: Schema;
  /** Defaults to the action's kind of thing: the one with the path's `{id}`, or else all of them. */
  resource?: Operation<Schema>["resource"];
}

/** The entry's type keeps its route, for `types.ts`. */
export function operation<
  const Route extends `${Operation["method"]} /${string}`,
  Output,
  Schema extends z.ZodObject = z.ZodObject<Record<PathFields<Route>, z.ZodString>>,
>(entry: Definition<Schema, Output, Route>): Operation<Schema, Output> & { route: Route } {
  const [method, path] = entry.route.split(" ") as [Operation["method"], string];
  const fields = pathFields({ path });
  const { type } = splitAction(entry.action);
  const {
    input = z.strictObject(objectOf(fields.map((name) => [name, z.string()]))),
    resource = fields.length > 0 ? stored(type) : () => ({ type }),
  } = entry;
  return { ...entry, method, path, input, resource } as Operation<Schema, Output> & typeof entry;
}

/**
 * Checks the input, then the caller's right, and only then runs the handler. Every change is logged:
 * by the handler, if it can say what was there before, and otherwise here.
 */
export async function invoke<Schema extends z.ZodObject, Output>(
  entry: Operation<Schema, Output>,
  request: Context,
  given: unknown,
): Promise<Output> {
  const parsed = entry.input.safeParse(given, { error: plainWords });
  if (!parsed.success) {
    const fields = parsed.error.issues.map((it) => ({
      field: it.path.join("."),
      message: it.message,
    }));
    throw allInvalid(fields, { named: true });
  }
  const { caller } = request;
  const context: Context = {
    ...request,
    caller: entry.personal ? { ...caller, principal: caller.actor } : caller,
    operation: { name: entry.name, audited: entry.audited ?? true },
  };
  const resource = await entry.resource(context, parsed.data);
  const decision = await authorize(context, entry.action, resource);
  const recheck = async () => {
    await context.recheck?.();
    await authorize(context, entry.action, await entry.resource(context, parsed.data));
  };
  const output = await entry.handler({ ...context, decision, recheck }, parsed.data);
  if (entry.action.endsWith(":delete")) await forgetShares(context.db, resource);
  if (changesSomething(entry) && !context.operation!.isLogged) {
    await audit({ ...context, decision }, describeCall(entry, resource, parsed.data, output));
  }
  return output;
}

/** What a run reports of itself is in its journal. */
export function changesSomething(
  { method, action, audited }: Pick<Operation, "method" | "action" | "audited">,
): boolean {
  return audited ?? (method !== "GET" && action !== "run:publish");
}

/** A reply that has an owner, such as a launch's run, puts the entry in that owner's log. */
function describeCall(
  entry: Pick<Operation, "input" | "path" | "action">,
  resource: Resource,
  input: Record<string, unknown>,
  output: unknown,
): Audited {
  const { id, owner = resource.owner } = (output ?? {}) as Partial<Resource>;
  const shown = inputFields(entry)
    .filter(({ name, schema }) => !schema.writeOnly && !pathFields(entry).includes(name))
    .flatMap(({ name }) => input[name] === undefined ? [] : [[name, input[name]]]);
  return {
    action: entry.action,
    resource: { ...resource, id: resource.id ?? id, owner },
    note: id && resource.id && id !== resource.id ? `made ${id}` : undefined,
    after: shown.length > 0 ? Object.fromEntries(shown) : undefined,
  };
}

export function pathFields({ path }: Pick<Operation, "path">): string[] {
  return [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name);
}

/** Whether the fields outside the path travel in the query. */
export function usesQuery({ method, upload }: Pick<Operation, "method" | "upload">): boolean {
  return method === "GET" || method === "DELETE" || upload !== undefined;
}

import { UserError } from "../../dsl/errors.ts";

export interface FieldProblem {
  /** A dotted path into the input, such as `max_cost` or `params.topic`. */
  field: string;
  message: string;
}

/** The body of every reply that is not a success. */
export interface ErrorReply {
  error: string;
  fields?: FieldProblem[];
  /** With 403: the rule that decided. */
  rule?: string;
  /** With 413. */
  limit_bytes?: number;
}

/** A refusal with its HTTP status. Any other UserError that a handler throws answers 422. */
export class ApiError extends UserError {
  override name = "ApiError";

  constructor(
    readonly status: number,
    message: string,
    readonly details: Omit<ErrorReply, "error"> = {},
  ) {
    super(message);
  }
}

/** The row that a query found. Without one, it throws `notFound`. */
export function present<T>(row: T | undefined, what: string, id?: string): T {
  if (!row) throw notFound(what, id);
  return row;
}

export function notFound(what: string, id?: string): ApiError {
  return new ApiError(
    404,
    `there is no ${what}${id === undefined ? "" : ` ${JSON.stringify(id)}`}`,
  );
}

export function invalid(field: string, message: string): ApiError {
  return allInvalid([{ field, message }]);
}

/** `named` is for messages that do not say which field they are about. */
export function allInvalid(fields: FieldProblem[], { named = false } = {}): ApiError {
  const lines = fields.map(({ field, message }) =>
    named && field ? `${field}: ${message}` : message
  );
  return new ApiError(422, lines.join("; "), { fields });
}

/** The field names something that is there already, and would be replaced or taken over. */
export function conflict(field: string, message: string): ApiError {
  return new ApiError(409, message, { fields: [{ field, message }] });
}

export function tooLarge(what: string, limit: number): ApiError {
  const message = `${what} is over the limit of ${limit / 2 ** 20} MiB`;
  return new ApiError(413, message, { limit_bytes: limit });
}

const NO_SPACE = /no space left on device|quota exceeded/i;

/** What a client is told. Nothing for a bug, whose message may hold anything. */
export function explainToClient(error: unknown): { status: number; body: ErrorReply } | undefined {
  if (error instanceof Error && !(error instanceof UserError) && NO_SPACE.test(error.message)) {
    const message = "the disk of the controller or of its database is full; free some space";
    return { status: 507, body: { error: message } };
  }
  if (!(error instanceof UserError)) return;
  if (!(error instanceof ApiError)) return { status: 422, body: { error: error.message } };
  return { status: error.status, body: { error: error.message, ...error.details } };
}

/** The results of all the checks, or one refusal with every field that any of them found wrong. */
export async function allValid<const T extends unknown[]>(
  ...checks: { [K in keyof T]: () => T[K] | Promise<T[K]> }
): Promise<T> {
  const [results, refusals]: [unknown[], ApiError[]] = [[], []];
  for (const check of checks) {
    try {
      results.push(await check());
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 422 && error.details.fields)) throw error;
      refusals.push(error);
    }
  }
  if (refusals.length === 0) return results as T;
  const fields = refusals.flatMap(({ details }) => details.fields!);
  throw new ApiError(422, refusals.map(({ message }) => message).join("; "), { fields });
}

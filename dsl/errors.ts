/** A failure the user can act on. Its message is the whole report: no stack trace is shown. */
export class UserError extends Error {
  override name = "UserError";
}

/** A place in a text file. Lines and columns count from 1; `length` is how much to underline. */
export interface Location {
  file: string;
  line: number;
  column: number;
  length?: number;
}

const EXCERPT_WIDTH = 160;

/** An error at a place in a file, shown with its source line. */
export class SourceError extends UserError {
  override name = "SourceError";
  /** The calls and loads that led there, innermost first. */
  callers: Location[] = [];

  /** `trailer` holds further lines, such as a call chain. */
  constructor(
    readonly reason: string,
    readonly location: Location,
    source: string,
    trailer: string[] = [],
  ) {
    const { file, line, column } = location;
    super(
      [`${file}:${line}:${column}: ${reason}`, ...excerpt(source, location), ...trailer].join("\n"),
    );
  }
}

function excerpt(source: string, { line, column, length = 1 }: Location): string[] {
  const text = source.split("\n", line)[line - 1]?.trimEnd();
  if (!text) return [];
  const start = column > EXCERPT_WIDTH ? column - EXCERPT_WIDTH / 2 : 0;
  // One space for each control character keeps the carets aligned and the terminal unharmed.
  const shown = text.slice(start, start + EXCERPT_WIDTH).replace(/\p{Cc}/gu, " ");
  const indent = column - 1 - start;
  const carets = "^".repeat(Math.max(1, Math.min(length, shown.length - indent)));
  const gutter = String(line).padStart(5);
  return [`${gutter} | ${shown}`, `${" ".repeat(gutter.length)} | ${" ".repeat(indent)}${carets}`];
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The message of a UserError. Anything else is a bug, and is thrown on. */
export function userMessage(error: unknown): string {
  if (error instanceof UserError) return error.message;
  throw error;
}

/** For `.catch`: throws a UserError that says `what` failed, and then why. */
export function failedTo(what: string): (error: unknown) => never {
  return (error) => {
    throw new UserError(`${what}: ${messageOf(error)}`);
  };
}

/** The same for whatever `work` throws at once. */
export function explained<T>(what: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    return failedTo(what)(error);
  }
}

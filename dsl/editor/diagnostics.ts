// What the compiler says of an open file.

import { type Location, SourceError, UserError } from "../errors.ts";
import { execute, parse } from "../starlark/mod.ts";
import { compileWorkflow, prepare, type WorkflowSource } from "../workflow/compile.ts";
import { type Buffer, Document } from "./document.ts";

export interface Problem {
  severity: "error" | "warning";
  message: string;
  location: Location;
  /** Where it arose, if that is in a file that this one loads. */
  origin?: Location;
}

/** A file for loading is run alone, and also has the workflow's problems that lie in it. */
export async function diagnose(buffer: Buffer): Promise<Problem[]> {
  const { isWorkflow, main, params } = new Document(buffer);
  const options = { ...buffer.access, standIns: true };
  const compile = (source: WorkflowSource) =>
    findProblems(source.file, (warn) => compileWorkflow(source, { ...options, warn }));
  if (isWorkflow) return (await compile(buffer)).flatMap((each) => placed(each, buffer.file));
  const alone = await findProblems(buffer.file, () => {
    execute(parse(buffer), prepare(main, params, options).host);
  });
  if (alone.length > 0 || typeof buffer.main !== "object") {
    return alone.flatMap((each) => placed(each, buffer.file));
  }
  return (await compile(buffer.main)).filter(({ location }) => location.file === buffer.file);
}

type Found = Problem & { callers?: Location[] };

async function findProblems(
  file: string,
  work: (warn: (warning: string) => void) => unknown,
): Promise<Found[]> {
  const found: Found[] = [];
  try {
    await work((warning) => {
      const [, file, line, column, message] = /^(.*?):(\d+):(\d+): (.*)/s.exec(warning)!;
      found.push({
        severity: "warning",
        message,
        location: { file, line: +line, column: +column },
      });
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const { reason, location, callers } = error instanceof SourceError
      ? error
      : { reason: error.message, location: { file, line: 1, column: 1 }, callers: [] };
    found.push({ severity: "error", message: reason, location, callers });
  }
  return found;
}

/** An error in a loaded file is shown at the call or the `load` that led there. */
function placed({ callers, ...problem }: Found, file: string): Problem[] {
  const { location: origin, message, severity } = problem;
  if (origin.file === file) return [problem];
  if (severity === "warning") return [];
  const location = callers?.find((each) => each.file === file) ?? { file, line: 1, column: 1 };
  return [{ severity, message: `${origin.file}:${origin.line}: ${message}`, location, origin }];
}

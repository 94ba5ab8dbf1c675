import * as z from "zod/mini";
import { TomlDocument } from "./document.ts";
import { explainIssue } from "./problems.ts";

/** Reads TOML into what `schema` describes. Any mistake is a `SourceError` at its place. */
export function parseTomlWith<T extends z.core.$ZodType>(
  schema: T,
  file: string,
  text: string,
): z.output<T> {
  return validate(schema, new TomlDocument(file, text));
}

export function validate<T extends z.core.$ZodType>(
  schema: T,
  document: TomlDocument,
): z.output<T> {
  // The empty message marks the issues that the schema has no words of its own for.
  const result = z.safeParse(schema, document.data, {
    reportInput: true,
    error: () => ({ message: "" }),
  });
  if (result.success) return result.data;
  const problems = result.error.issues.flatMap((issue) => explainIssue(issue, schema));
  // A misspelt key also leaves the real one missing, and the misspelling is the cause.
  const written = problems.filter((problem) => !problem.missing);
  const first = (written.length > 0 ? written : problems)
    .reduce((a, b) => document.offsetOf(b) < document.offsetOf(a) ? b : a);
  throw document.error(first);
}

// The reference as Markdown, laid out the way `deno fmt` would leave it.

import { markdownTable } from "../markdown_table.ts";
import type { DslReference } from "./reference.ts";

const LANES = { all: "Every lane.", scored: "Autoresearch and custom workflows only." };

export function referencePage(reference: DslReference): string {
  const { constructors } = reference;
  const older = new Map(
    constructors.flatMap(({ keywords }) => keywords)
      .flatMap(({ name, replaced_by }) => replaced_by ? [[name, replaced_by] as const] : []),
  );
  const names = (rows: { name: string; doc: string }[]) =>
    markdownTable(["Name", "Meaning"], rows.map(({ name, doc }) => [code(name), doc]));
  return [
    "# Workflow language reference",
    "`crucible plan dsl-reference` generates this page from the compiler's own table. " +
    "[Writing a workflow](workflows.md) explains how the pieces fit.",
    "Arguments are keywords, except where a constructor says otherwise. A `task` is a task value " +
    "or its name. Giving `None` for an optional keyword is the same as leaving it out.",
    markdownTable(
      ["Constructor", "Lane"],
      constructors.map(({ name, lane }) => [`[${code(name)}](#${name})`, lane]),
    ),
    ...constructors.flatMap(section),
    "## Older spellings",
    "These compile as their replacements do, with a warning. So does naming in `depends_on` a " +
    "task that `over`, `keyed` or `when` names already.",
    markdownTable(["Keyword", "Write"], [...older].map((row) => row.map(code))),
    "## Reserved result fields",
    "The engine reads these from a task's output, so `emits` cannot declare them.",
    names(reference.reserved_result_fields),
    "## Reserved inputs",
    "The engine adds these to a task's inputs, so no task can depend on a task with such a name.",
    names(reference.reserved_inputs),
  ].join("\n\n");
}

function section(
  { name, lane, doc, positional, module, keywords }: DslReference["constructors"][0],
): string[] {
  return [
    `## ${name}`,
    `${doc} ${LANES[lane]}${positional ? ` ${code(positional)} may be given by position.` : ""}` +
    (module ? ` Load it from ${code(module)}.` : ""),
    ...keywords.length === 0 ? [] : [markdownTable(
      ["Keyword", "Type", "Default", "Meaning"],
      keywords.filter(({ replaced_by }) => !replaced_by).map((keyword) => [
        code(keyword.name),
        keyword.type.replace(/"[^"]*"/g, code),
        keyword.required ? "required" : keyword.default === null ? "" : code(keyword.default),
        keyword.doc,
      ]),
    )],
  ];
}

function code(text: string): string {
  return `\`${text}\``;
}

// What an agent task is told, beyond its author's prompt.

import { objectOf, own } from "../../../dsl/json.ts";
import { type AgentTask, markExternal } from "../../../dsl/plan/mod.ts";
import type { Job } from "../executor/mod.ts";
import { RESULT_FILE } from "../../host/workspace/tree/excludes.ts";
import { describeType } from "./fields.ts";

export function taskPrompt(task: AgentTask, { inputs, files, steering = [] }: Job): string {
  const history = task.history ? own(inputs, "history") : undefined;
  const trusted = objectOf(
    Object.entries(inputs).filter(([, value]) => !history || value !== history),
  );
  // What a person wrote at a gate is not the author's either.
  const notes: string[] = [];
  const shown = JSON.stringify(trusted, (key, value) => {
    if (key !== "decision" || !value?.evidence_digest || !value.note) return value;
    notes.push(markExternal(String(value.note)).trim());
    return { ...value, note: undefined };
  }, 2);
  return [
    task.prompt.trimEnd(),
    steering.length > 0 && `## From the person running this\n\n${steering.join("\n\n")}`,
    "## Task inputs",
    `\`\`\`json\n${shown}\n\`\`\``,
    notes.length > 0 && `The note of whoever answered a gate:\n${notes.join("\n")}`,
    history &&
    `Records of earlier runs:${markExternal(JSON.stringify({ history }, null, 2))}`.trim(),
    files.length > 0 && "Files from earlier tasks are under `inputs/`, read-only.",
    contract(task),
  ].filter(Boolean).join("\n\n") + "\n";
}

export function repairPrompt(task: AgentTask, notes: string[]): string {
  return [
    "Your result was not accepted:",
    notes.map((note) => `- ${note}`).join("\n"),
    `Put that right, then write ${RESULT_FILE} again.`,
    contract(task),
  ].join("\n\n") + "\n";
}

function contract({ emits, emitsFiles }: AgentTask): string {
  const fields = emits.map(({ field, type }) =>
    `- \`${field}\`${type ? `: ${describeType(type)}` : ""}`
  );
  const files = emitsFiles.map(({ path, schema }) =>
    `- \`${path}\`${schema ? `: ${describeType({ schema })}` : ""}`
  );
  return [
    "## Result contract",
    `When you have finished, write one JSON object to \`${RESULT_FILE}\` in the workspace root. ` +
    `If you could not do the task, give it \`"status": "fail"\` and a \`"note"\` that says why.`,
    fields.length > 0 && `The object must have these fields:\n\n${fields.join("\n")}`,
    files.length > 0 && `These files must exist when you finish:\n\n${files.join("\n")}`,
  ].filter(Boolean).join("\n\n");
}

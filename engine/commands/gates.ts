// A human gate at the command line: what it shows, and asking on a terminal.

import { userInfo } from "node:os";
import { clip, listSome, printable, printableLines, shellQuote } from "../base/text/format.ts";
import { hasExpired } from "../journal/gates.ts";
import { answerGate, type Gate, readEvidence } from "../runtime/run/remote.ts";
import { warn } from "./output.ts";

const SHOWN_OPTIONS = 12;

export function whoAmI(): string {
  return Deno.env.get("USER") || userInfo().username;
}

/** The review, or without one what the gate's dependencies gave; then what has changed. */
export function reviewText(gate: Gate): string {
  const { review, inputs, diffstat } = readEvidence(gate);
  const outputs = Object.entries(inputs).map(([name, { status, output }]) =>
    `${name}: ${status}${output === undefined ? "" : ` ${clip(JSON.stringify(output), 400)}`}`
  );
  const files = Object.entries(inputs)
    .flatMap(([name, { files = [] }]) => files.map(({ path }) => `${name}/${path}`));
  return printableLines(
    [
      review?.replace(/\\([!-/:-@[-`{-~])/g, "$1").trim() ?? outputs.join("\n"),
      files.length > 0 && `files: ${clip(files.join(", "), 400)}`,
      diffstat.trimEnd(),
      gate.expires_at && `it expires at ${gate.expires_at}`,
    ].filter(Boolean).join("\n\n"),
  );
}

/** Its questions, and the command that answers them. `where` is the flags that find the run. */
export function questionLines({ name, questions }: Gate, where: string): string[] {
  return [
    ...questions.map(({ id, ask, options, multiple }) => {
      const labels = listSome(options.map(({ label }) => label), SHOWN_OPTIONS);
      return `${name}: ${ask} (${id}: ${multiple ? "some" : "one"} of ${labels})`;
    }),
    `  crucible answer${where} ${shellQuote(name)} ${
      questions.map(({ id }) => `${id}=LABEL`).join(" ")
    }`,
  ].map(printable);
}

/** Returns false once the person leaves a question unanswered. */
export async function askOnTerminal(gates: Gate[], signal: AbortSignal): Promise<boolean> {
  const { isCancel, multiselect, select, text } = await import("@clack/prompts");
  const { stderr: output } = await import("node:process");
  for (const gate of gates) {
    warn(
      `\n${printable(gate.name)} needs your answer; Ctrl-C leaves it for later\n\n${
        reviewText(gate)
      }\n`,
    );
    const labels: [string, string[]][] = [];
    for (const { id, ask, options, multiple } of gate.questions) {
      const choices = options.map(({ label, description }) => (
        { value: label, label: printable(label), hint: description && printable(description) }
      ));
      const prompt = { message: printable(ask), options: choices, maxItems: 15, output, signal };
      const chosen = await (multiple ? multiselect(prompt) : select(prompt));
      if (isCancel(chosen)) return false;
      labels.push([id, [chosen as string | string[]].flat()]);
    }
    const note = await text({ message: "A note, if any", output, signal });
    if (isCancel(note)) return false;
    const answer = {
      labels: Object.fromEntries(labels),
      note: note as string,
      decided_by: whoAmI(),
    };
    if (hasExpired(gate, Date.now())) warn(`${printable(gate.name)} expired before your answer`);
    else answerGate(gate, answer);
  }
  return true;
}

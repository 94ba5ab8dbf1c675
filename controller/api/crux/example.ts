// The example in a command's help: its arguments and the flags it cannot do without.

import type { Field } from "../operations/fields.ts";
import type { Operation } from "../operations/operation.ts";
import { isNumeric, type Syntax, withoutNull } from "./flags.ts";

/** For fields that give no `examples` of their own. */
const SAMPLES: Record<string, string> = {
  max_time: "30m",
  cron: "0 6 * * *",
  repo: "https://github.com/acme/packs",
};

export function exampleCommand(entry: Operation, { args, flags, secrets }: Syntax): string {
  const shown = flags.filter(({ field }) => field.required || field.schema.examples);
  return [
    `crux ${entry.command!.name}`,
    ...args.map(({ field }) => sample(entry, field)),
    ...entry.upload ? ["./my-pack"] : [],
    ...shown.map(({ field, options: [option] }) =>
      option.required ? `${option.long} ${sample(entry, field)}` : option.long
    ),
    ...secrets.filter(({ field }) => field.required).map(({ field }) => `< ${field.name}.txt`),
  ].join(" ");
}

function sample({ action }: Operation, { name, schema }: Field): string {
  const { examples, enum: choices, type } = withoutNull(schema);
  const placeholder = (name === "id" ? action.split(":")[0] : name).toUpperCase();
  const value = examples?.[0] ?? choices?.[0] ?? SAMPLES[name] ??
    (isNumeric(type) ? 5 : type === "object" ? {} : placeholder);
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return /^[\w./:@-]+$/.test(text) ? text : `'${text}'`;
}

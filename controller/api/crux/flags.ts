// An operation's input as arguments and flags.

import { Argument, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../../../dsl/errors.ts";
import { isObject, objectOf, parseJson } from "../../../dsl/json.ts";
import { type Field, inputFields, type Schema } from "../operations/fields.ts";
import { type Operation, pathFields } from "../operations/operation.ts";

/** Flags that crux has itself. */
const TAKEN = new Set(["url", "api-token", "act-as", "json", "out", "help"]);

export interface Flag {
  field: Field;
  /** The first is the usual spelling. A secret that is required has none. */
  options: Option[];
}

export interface Syntax {
  args: { field: Field; argument: Argument }[];
  flags: Flag[];
  /** Read from standard input, because other users can see a command line. */
  secrets: Flag[];
}

/** For fields that give no `examples` of their own. */
const SAMPLES: Record<string, string> = {
  max_time: "30m",
  cron: "0 6 * * *",
  repo: "https://github.com/acme/packs",
};

export function commandSyntax(entry: Operation): Syntax {
  const fields = inputFields(entry);
  const positional = (entry.command?.args ?? pathFields(entry))
    .map((name) => fields.find((field) => field.name === name)!);
  const others = fields.filter((field) => !positional.includes(field));
  const flagName = ({ name }: Field) => {
    const flag = name.replaceAll("_", "-");
    return TAKEN.has(flag) ? `${entry.action.split(":")[0].replaceAll("_", "-")}-${flag}` : flag;
  };
  return {
    args: positional.map((field) => ({ field, argument: argumentFor(field) })),
    flags: others.filter(({ schema }) => !schema.writeOnly)
      .map((field) => ({ field, options: optionsFor(field, flagName(field)) })),
    secrets: others.filter(({ schema }) => schema.writeOnly).map((field) => {
      const about = `read from standard input: ${field.schema.description ?? field.name}`;
      const options = field.required ? [] : [new Option(`--${flagName(field)}-stdin`, about)];
      return { field, options };
    }),
  };
}

/** Of a field that may be null, the other choice. */
function withoutNull(schema: Schema): Schema {
  const choices = schema.anyOf?.filter(({ type }) => type !== "null");
  if (choices?.length === 1) return { ...schema, ...choices[0] };
  if (!Array.isArray(schema.type)) return schema;
  return { ...schema, type: schema.type.find((type) => type !== "null") };
}

function argumentFor({ name, schema, required }: Field): Argument {
  const word = withoutNull(schema).type === "array" ? `${name}...` : name;
  return new Argument(required ? `<${word}>` : `[${word}]`, helpFor(schema))
    .argParser(parserFor(schema));
}

function optionsFor({ name, schema, required }: Field, flag: string): Option[] {
  const { type, items } = withoutNull(schema);
  const help = helpFor(schema);
  if (type === "boolean") {
    const opposite = new Option(`--no-${flag}`, `the opposite of --${flag}`);
    return [new Option(`--${flag}`, help), opposite.hideHelp(schema.default === false)];
  }
  const structured = type === "object" || (items as Schema | undefined)?.type === "object";
  const word = structured ? "json" : isNumeric(type) ? "number" : "text";
  const option = new Option(
    `--${flag} <${word}>`,
    type === "array" ? `${help} (repeatable)`.trim() : help,
  ).argParser(parserFor(schema)).makeOptionMandatory(required);
  if (name !== "params") return [option];
  // The spelling that `crucible plan run` has. Both fill the same value.
  const single = new Option("--param <name=value>", "one parameter (repeatable)").argParser(pair);
  single.attributeName = () => option.attributeName();
  return [option, single];
}

function helpFor(schema: Schema): string {
  const { description, enum: choices, default: fallback } = withoutNull(schema);
  const shown = fallback !== undefined && fallback !== "" && typeof fallback !== "object";
  return [
    description,
    choices && `(one of: ${choices.join(", ")})`,
    shown && `(default: ${fallback})`,
  ]
    .filter(Boolean).join(" ");
}

function isNumeric(type: Schema["type"]): boolean {
  return type === "number" || type === "integer";
}

function parserFor(schema: Schema): (text: string, previous?: unknown) => unknown {
  const { type, items } = withoutNull(schema);
  if (isNumeric(type)) return number;
  if (type === "boolean") return json;
  if (type === "object") return (text, previous) => merged(previous, json(text));
  if (type !== "array") return (text) => text;
  const item = parserFor((items ?? {}) as Schema);
  return (text, previous = []) =>
    [previous, /^\[([{"\]\s]|$)/.test(text) ? json(text) : item(text)].flat();
}

function number(text: string): number {
  if (/^-?(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a plain number, such as 5 or 0.5.");
}

function json(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw new InvalidArgumentError(`Give JSON: ${messageOf(error)}`);
  }
}

function pair(text: string, previous: unknown): unknown {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return merged(previous, objectOf([[name, value]]));
}

function merged(previous: unknown, next: unknown): unknown {
  if (!isObject(next)) throw new InvalidArgumentError('Give a JSON object, such as {"a": "b"}.');
  return objectOf([...Object.entries(previous ?? {}), ...Object.entries(next)]);
}

/** For a command's help: its arguments and the flags it cannot do without. */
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

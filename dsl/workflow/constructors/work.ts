import { LIMITS } from "../../plan/limits.ts";
import { quote } from "../../plan/rule_error.ts";
import { type Direction, DIRECTIONS, EFFORTS, HARNESSES } from "../../plan/types.ts";
import { sortedBy } from "../../sorted_by.ts";
import { type Call, str } from "../../starlark/mod.ts";
import * as t from "../argument_types.ts";
import { type Arguments, at, define, older, optional, preset, required } from "../bind.ts";
import type { Compilation } from "../compilation.ts";
import { SessionValue, SettingValue, type TaskValue } from "../values.ts";
import { addTask, NAME, WORK_KEYWORDS } from "./shared.ts";

export const TURN_SETTINGS = {
  harness: optional(t.oneOf(HARNESSES), "The agent program. By default, the manifest's."),
  model: optional(t.text, "The model. By default, the manifest's."),
  effort: optional(t.oneOf(EFFORTS), "The reasoning effort. By default, the manifest's."),
};

export const SESSION = {
  session: optional(
    t.either(t.instance("session", SessionValue), t.text),
    "The conversation to continue. By default, a fresh one.",
  ),
};

const AGENT_KEYWORDS = {
  ...TURN_SETTINGS,
  ...SESSION,
  sandbox: optional(t.text, "The name of an `[agent.sandbox.<name>]` in the manifest."),
  repair: preset(
    t.integer,
    0,
    `Further tries, up to ${LIMITS.repair}, when the result breaks its declaration.`,
  ),
  ...WORK_KEYWORDS,
};

const RUN = { run: required(t.text, "The command line, for `sh -c`.") };

const agent = define({
  name: "agent",
  doc: "One agent turn.",
  keywords: {
    ...NAME,
    prompt: required(t.promptText, "What to do. May hold external text."),
    ...AGENT_KEYWORDS,
  },
  build: (args, call, compilation) => addAgent(args, args.prompt, call, compilation),
});

const FRONT_MATTER = /^---[ \t]*\n(?:[^]*?\n)??---[ \t]*(?:\n|$)/;

const scalar: t.Type<string> = {
  name: "string, number or bool",
  convert(value) {
    if (typeof value === "boolean") return String(value);
    const isNumber = typeof value === "bigint" || typeof value === "number";
    return isNumber ? str(value) : t.promptText.convert(value);
  },
};

const skillArgument: t.Type<string> = t.either(
  scalar,
  t.mapped(t.listOf(scalar), (items) => items.join(", ")),
  "string, number, bool or list",
);

const skill = define({
  name: "skill",
  doc: "An agent turn whose prompt is a `SKILL.md` in the pack, followed by its arguments.",
  keywords: {
    ...NAME,
    skill: required(t.text, "The pack folder that holds `SKILL.md`."),
    args: optional(
      { ...t.dictOf(skillArgument), name: "dict" },
      "Listed under `## Inputs`. May hold external text.",
    ),
    ...AGENT_KEYWORDS,
  },
  build(args, call, compilation) {
    const text = at(
      call,
      "skill",
      () => compilation.files.embed(args.skill && `${args.skill}/SKILL.md`, call.site),
    );
    return addAgent(args, skillPrompt(text, args.args ?? []), call, compilation);
  },
});

const command = define({
  name: "command",
  doc: "A shell command. The last line it prints, as JSON, is its output.",
  keywords: { ...NAME, ...RUN, ...WORK_KEYWORDS },
  build: (args, ...context) => addTask(args, { kind: "command", command: args.run }, ...context),
});

const evaluate = define({
  name: "evaluate",
  doc:
    "A command that judges: it fails when its `pass` is false or its `score` misses the threshold.",
  keywords: {
    ...NAME,
    ...RUN,
    threshold: optional(
      t.formerly(t.madeBy<Threshold>("at_least", "at_most"), t.number),
      "The worst `score` that passes.",
    ),
    direction: older(t.oneOf(DIRECTIONS), "threshold = at_least(n) or at_most(n)"),
    ...WORK_KEYWORDS,
  },
  build({ run, threshold, direction, ...args }, call, compilation) {
    if (typeof threshold === "object" && direction) {
      throw call.keywordSite("direction").error("the threshold has its direction already");
    }
    const limit = typeof threshold === "object" ? threshold : { threshold, direction };
    return addTask(args, { kind: "evaluate", command: run, ...limit }, call, compilation);
  },
});

interface Threshold {
  threshold: number;
  direction: Direction;
}

const bound = (name: string, direction: Direction) =>
  define({
    name,
    doc: `For \`threshold\`: passes with this score or a ${direction} one.`,
    positional: "score",
    keywords: { score: required(t.number, "The limit, which itself passes.") },
    build: ({ score }) => new SettingValue<Threshold>(name, { threshold: score, direction }),
  });

function addAgent(
  args: Arguments<typeof NAME & typeof AGENT_KEYWORDS>,
  prompt: string,
  call: Call,
  compilation: Compilation,
): TaskValue {
  const session = compilation.sessions.use(args.session, call);
  const setting = <T extends string>(key: string, own: T | undefined, shared: T | undefined) => {
    if (own === undefined || shared === undefined || own === shared) return own ?? shared;
    const conflict = `the session ${quote(session!.name)} has ${key} ${quote(shared)}`;
    throw call.valueSite(key).error(`${key} cannot be ${quote(own)}: ${conflict}`);
  };
  return addTask(
    args,
    {
      kind: "agent",
      prompt,
      harness: setting("harness", args.harness, session?.settings.harness),
      model: setting("model", args.model, session?.settings.model),
      effort: setting("effort", args.effort, session?.settings.effort),
      session: session?.name,
      sandbox: args.sandbox,
      repair: args.repair,
    },
    call,
    compilation,
  );
}

export const WORK = [
  agent,
  skill,
  command,
  evaluate,
  bound("at_least", "higher"),
  bound("at_most", "lower"),
];

function skillPrompt(skill: string, args: [string, string][]): string {
  const body = skill.replace(FRONT_MATTER, "");
  if (args.length === 0) return body;
  const lines = sortedBy(args, ([key]) => key).map(([key, value]) => `- ${key}: ${value}\n`);
  return `${body.trimEnd()}\n\n## Inputs\n\n${lines.join("")}`;
}

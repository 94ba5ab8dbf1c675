import * as z from "zod/mini";
import { EFFORTS, HARNESSES, type HarnessName } from "../../../../dsl/plan/types.ts";
import { broker } from "./broker.ts";
import {
  amount,
  duration,
  envName,
  flag,
  list,
  map,
  optional,
  positiveCount,
  preset,
  required,
  section,
  string,
  text,
  variable,
} from "./fields.ts";
import { bubblewrap, openshell, relay, resources, sandbox } from "./sandboxes.ts";

export const BACKENDS = ["local", "sandbox", "openshell", "command"] as const;

const model = optional("The model for this harness, in place of `agent.model`.", text);

const harnessSection = (name: string) => section(`Settings of the \`${name}\` harness.`, { model });
const harnessSections = Object.fromEntries(
  HARNESSES.map((name) => [name, harnessSection(name)]),
) as Record<HarnessName, ReturnType<typeof harnessSection>>;

const price = z.strictObject({
  input: required("Input tokens.", amount),
  output: required("Output tokens.", amount),
  cache_read: optional("Tokens read from the prompt cache.", amount),
  cache_write: optional("Tokens written to the prompt cache.", amount),
});

const endpoint = {
  url: optional(
    "The server, such as `http://localhost:11434/v1`, if not the model's maker.",
    z.string().check(z.refine(
      (url) => /^https?:\/\/[^\s@]+$/.test(url) && URL.canParse(url),
      "must be an http or https URL, without a user name",
    )),
  ),
  protocol: optional(
    "What the server speaks. Another server than a maker's is taken to speak `chat_completions`.",
    z.enum(["chat_completions", "responses", "messages"]),
  ),
  key_env: optional("The variable that holds the server's key.", variable),
  max_tokens: optional("The longest reply.", positiveCount),
  temperature: optional("The sampling temperature, if not the server's.", amount),
};

export const agent = required(
  "Who does the work. A task's own keyword beats a flag, and a flag beats these keys.",
  z.strictObject({
    backend: preset(
      "Where turns run. `sandbox` confines them and the pack's commands; `local` and `command` do not.",
      z.enum(BACKENDS),
      "sandbox",
    ),
    harness: preset("The agent program.", z.enum(HARNESSES), "claude"),
    model: optional("The model, if not the harness's default.", text),
    models: list(
      "In place of `model`: several, which a loop chooses among by gain per dollar.",
      text,
    ),
    reasoning_effort: preset("How hard the model thinks.", z.enum(EFFORTS), "medium"),
    agent_cmd: optional(
      "A shell command that stands in for the harness on the `command` and `sandbox` backends.",
      text,
    ),
    timeout: optional("The time limit of one turn.", duration),
    goal: optional("What the agent should achieve. Beats `goal_file`.", string),
    goal_file: optional("A file that holds the goal.", text),
    method_prompt: optional("A template file that replaces the loop's built-in prompt.", text),
    seed_diff: optional("A diff file that the first iteration is shown. It is not applied.", text),
    toolbox_dir: optional("A folder whose subfolders become the harness's skills.", text),
    toolbox_exclude: list("Subfolders of `toolbox_dir` to leave out.", text),
    allowed_tools: list("Tools that the harness may use.", text),
    disallowed_tools: list("Tools that the harness may not use.", text),
    env: map("Environment variables for every turn.", string, envName),
    mcp: list("The `[mcp]` servers of turns that name no sandbox.", text),
    sandbox_image: optional("The container image of `openshell` turns.", text),
    requires: map("Capabilities the image must have, each with a version range.", string),
    prefers: map("Capabilities that rank one image above another.", string),
    allow_unverified_image: flag("Lets the controller launch an image it cannot vouch for."),
    prices: map("A model's prices in USD per million tokens. Beats the list price.", price),
    ...harnessSections,
    codex: section("Settings of the `codex` harness.", {
      model,
      auth: preset(
        "How to sign in. `auto` takes the API key when it is set, else the ChatGPT login.",
        z.enum(["auto", "api", "chatgpt"]),
        "auto",
      ),
      api_key_env: preset("The variable that holds the API key.", variable, "OPENAI_API_KEY"),
    }),
    acp: section("Settings of the `acp` harness.", {
      model,
      command: optional("A shell command that starts the agent, such as `gemini --acp`.", text),
      settings: list(
        "Its settings and login, of which a sandbox gets copies: files, or folders.",
        text,
      ),
      sessions: optional("The folder of its conversations, which a sandbox then keeps.", text),
      gateway: flag(
        "In a sandbox, send its Anthropic and OpenAI calls through Crucible, which keeps the keys.",
        true,
      ),
    }),
    api: section("Settings of the `api` harness.", {
      model,
      ...endpoint,
      models: map("The same keys for one model, where it differs.", z.strictObject(endpoint)),
    }),
    bubblewrap,
    openshell,
    sandbox,
    relay,
    resources,
    broker,
  }),
);

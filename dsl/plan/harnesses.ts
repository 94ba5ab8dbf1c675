// The agent programs, with what must be known of each without loading it. The rest is in the file of
// its name in engine/host/agents/harnesses. Where any would do, the first that fits is chosen.

const ANTHROPIC = [
  "api.anthropic.com",
  "platform.claude.com",
  "aiplatform.googleapis.com",
  "*-aiplatform.googleapis.com",
  "*.aiplatform.googleapis.com",
  "oauth2.googleapis.com",
];
const ANY = [...ANTHROPIC, "api.openai.com", "auth.openai.com", "chatgpt.com"];
const MANY = [
  ...ANY,
  ...["openrouter.ai", "generativelanguage.googleapis.com", "api.groq.com", "api.deepseek.com"],
  ...["api.mistral.ai", "api.x.ai", "opencode.ai", "models.dev"],
];
const ALL = ["messages", "chat_completions", "responses"];

interface Row {
  title: string;
  /** Those of an `agent` binding that it speaks. */
  protocols: string[];
  /** Where its models and logins are, which a confined turn may reach. */
  hosts: string[];
  /** What runs it, if it is a script: its connections are made by that program. */
  interpreter?: string;
  /** The capability of a sandbox image that has it. */
  image?: string;
}

const ROWS = {
  claude: { title: "Claude Code", protocols: ["messages"], hosts: ANTHROPIC, image: "claude-code" },
  codex: {
    title: "Codex",
    protocols: ["responses"],
    hosts: ANY,
    interpreter: "node",
    image: "codex",
  },
  opencode: { title: "OpenCode", protocols: ALL, hosts: MANY, image: "opencode" },
  pi: { title: "Pi", protocols: ALL, hosts: MANY, interpreter: "node", image: "pi" },
  hermes: { title: "Hermes", protocols: ["chat_completions"], hosts: MANY, interpreter: "python3" },
  acp: { title: "An ACP agent", protocols: ALL, hosts: MANY },
  api: { title: "One model call", protocols: ALL, hosts: [] },
};

export type HarnessName = keyof typeof ROWS;
/** Those that are a program of the same name, which can be looked for. */
export const HARNESS_PROGRAMS = (Object.keys(ROWS) as HarnessName[]).filter((it) =>
  it !== "api" && it !== "acp"
);
export const HARNESS_TABLE: Record<HarnessName, Row> = ROWS;

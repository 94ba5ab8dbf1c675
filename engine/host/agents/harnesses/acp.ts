// Any agent that speaks the Agent Client Protocol on its stdin and stdout. It is offered none of the
// client's file or terminal methods, so all that it does is done by its own process, in its sandbox.

import { globSync, statSync } from "node:fs";
import { join } from "node:path";
import type { AnyMessage } from "@agentclientprotocol/sdk/unstable";
import { SHELL } from "../../../base/process/mod.ts";
import type { Env } from "../../../base/env.ts";
import type { AgentSettings } from "../../../pack/manifest/mod.ts";
import { underHome } from "../secrets.ts";
import { converse } from "./acp_session.ts";
import {
  bindingKey,
  PROVIDER_VARIABLES,
  shielded,
  unversionedUrl,
  versionedUrl,
} from "./support.ts";
import type { Harness, Turn } from "./types.ts";

/** The agent's process and the conversation with it are one turn's, so each turn makes its own. */
export function acpHarness({ acp }: AgentSettings, home: string): Harness {
  const { command = "", sessions } = acp;
  const settings = acp.settings.flatMap((path) => filesAt(path, home));
  let received: ReadableStreamDefaultController<AnyMessage> | undefined;
  return {
    name: "acp",
    program: /^\s*(?:\w+=\S*\s+)*([\w.-]+)(?:\s|$)/.exec(command)?.[1] ?? SHELL,

    launch(turn) {
      const readable = new ReadableStream<AnyMessage>({ start: (it) => void (received = it) });
      const { writable, readable: stdin } = new TransformStream<AnyMessage, Uint8Array>({
        transform: (message, out) =>
          out.enqueue(new TextEncoder().encode(`${JSON.stringify(message)}\n`)),
      });
      converse({ readable, writable }, turn).finally(() => {
        received = undefined;
        writable.close().catch(() => {});
        turn.release();
      });
      return { argv: [SHELL, "-c", command], stdin, env: providerVariables(turn) };
    },

    decode(line) {
      if (line.jsonrpc !== "2.0") return false;
      received?.enqueue(line as unknown as AnyMessage);
    },

    profile: {
      install: "see its own documentation, or correct [agent.acp].command",
      pricesItself: (model) => model === undefined,
      mayNotReport: true,
      canDeny: () => false,
      canAllow: false,
      skillsDir: ".agents/skills",
      variables: new RegExp(`^(GOOGLE_GEMINI_|${PROVIDER_VARIABLES})`),
      files: ({ HOME }) => ({
        conversations: underHome(HOME, sessions ?? ".local/state/acp"),
        logins: [],
        settings: settings.map((path) => underHome(HOME, path)),
      }),
      missingLogin: () => undefined,
    },
  };
}

/** A folder stands for the files directly in it. */
function filesAt(path: string, home: string): string[] {
  const entry = (path: string) => statSync(underHome(home, path), { throwIfNoEntry: false });
  if (!entry(path)?.isDirectory()) return [path];
  return globSync("{*,.*}", { cwd: underHome(home, path) }).map((name) => join(path, name))
    .filter((file) => entry(file)?.isFile());
}

/** The variables that the providers' own clients read, which most agents are built on. */
function providerVariables(turn: Turn): Env {
  const { binding, agent } = turn;
  if (binding?.url || turn.key) {
    const key = bindingKey(turn);
    return binding!.protocol === "messages"
      ? { ANTHROPIC_BASE_URL: unversionedUrl(binding!.url), ANTHROPIC_API_KEY: key }
      : { OPENAI_BASE_URL: versionedUrl(binding!), OPENAI_API_KEY: key };
  }
  if (!agent.acp.gateway) return {};
  return { ...shielded(turn, "anthropic")?.env, ...shielded(turn, "openai")?.env };
}

// The real harness programs at pinned versions, and what keeps each off the network.

import { join } from "node:path";
import { conda, npm, pip } from "./install.ts";

const PLATFORM = `linux-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;

/** Each gives the folders to put on PATH. Without install scripts, two must be run where they lie. */
export const INSTALL = {
  async claude() {
    const modules = await npm("@anthropic-ai/claude-code@2.1.358");
    return [join(modules, `@anthropic-ai/claude-code-${PLATFORM}`)];
  },
  async codex() {
    return [join(await npm("@openai/codex@0.177.3"), ".bin"), await conda("nodejs=24")];
  },
  async opencode() {
    return [join(await npm("opencode-ai@1.19.5"), `opencode-${PLATFORM}/bin`)];
  },
  async pi() {
    const modules = await npm("@earendil-works/pi-coding-agent@1.10.0");
    return [join(modules, ".bin"), await conda("nodejs=24")];
  },
  async hermes() {
    return [await pip("hermes-agent[mcp]==0.19.0")];
  },
};

export const PROTOCOLS = {
  claude: "messages",
  codex: "responses",
  opencode: "chat_completions",
  pi: "chat_completions",
  hermes: "chat_completions",
};

export const OFFLINE_ENV = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_TELEMETRY: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
  npm_config_offline: "true",
  PI_OFFLINE: "1",
  HERMES_DISABLE_LAZY_INSTALLS: "1",
  TIRITH_ENABLED: "false",
};

export const CODEX_CONFIG = `check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
`;

/** hermes cannot be told to leave its model catalogues alone, so `model` is its proxy, and refuses. */
export function offlineEnv(model) {
  return { ...OFFLINE_ENV, ...model.url && { HTTPS_PROXY: model.url, NO_PROXY: "127.0.0.1" } };
}

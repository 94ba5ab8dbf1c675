// Each way in which a pack asks for more than a confined run has. The engine runs on the host, so
// whatever it reads, starts or signs in to on a pack's word counts, as does what opens a sandbox.

import { relative, resolve } from "node:path";
import { shellWords } from "../../../engine/base/text/format.ts";
import { secretVariable } from "../../../engine/host/agents/bound_secrets.ts";
import { inSystem } from "../../../engine/host/confine/system.ts";
import { isWithin } from "../../../engine/host/workspace/files.ts";
import type { Manifest } from "../../../engine/pack/manifest/mod.ts";

/** Variables that choose code or settings for the programs that the engine itself starts. */
const STEERS_PROGRAMS = new RegExp(
  "^((LD|DYLD|GIT|SSH|XDG|DENO|NODE|BUN|BASH|CRUCIBLE|GCONV|GLIBC|OPENSSL|SSL|CURL)_.*|.*_PROXY|" +
    "PATH|HOME|ENV|SHELL|SHELLOPTS|PS4|IFS|TMPDIR|LOCPATH|" +
    // A harness is asked on the host whether it is logged in, and loads what these folders hold.
    "CLAUDE_CONFIG_DIR|CODEX_HOME|PI_CODING_AGENT_DIR)$",
  "i",
);

/** Variables that choose where model calls go, and with which of the host's logins. */
const STEERS_MODEL = /_BASE_URL$|^CLAUDE_CODE_USE_/;

export function waysOut(manifest: Manifest): string[] {
  return [
    ...openings(manifest),
    ...hostPrograms(manifest),
    ...hostFiles(manifest),
    ...variables(manifest),
  ];
}

function* openings({ agent, confine, packDir, workspaceDir }: Manifest): Generator<string> {
  if (agent.backend !== "sandbox") {
    yield `its backend is ${agent.backend}`;
  } else {
    // A turn is lent each file that its command names.
    for (const word of shellWords(agent.agent_cmd ?? "")) {
      const path = resolve(workspaceDir, word);
      const isLent = !isWithin(packDir, path) && !inSystem(path) && !isWithin("/dev", path);
      if (isLent || word.startsWith("~/")) yield `it opens ${word}`;
    }
  }
  for (const { read_only, read_write } of [confine, agent.bubblewrap]) {
    for (const path of [...read_only, ...read_write]) yield `it opens ${path}`;
  }
  for (const host of confine.hosts) yield `it reaches ${host}`;
  for (const name of confine.env) yield `it reads the host's ${name}`;
}

function* hostPrograms({ agent, confine, mcp, publish, workspace }: Manifest): Generator<string> {
  const unconfined = [...workspace.setup_cmd ? ["setup_cmd"] : [], ...confine.unconfined];
  for (const name of unconfined) yield `its ${name} runs on the host`;
  for (const { url } of [agent.api, ...Object.values(agent.api.models)]) {
    if (url) yield `it calls ${url} from the host`;
  }
  if (agent.broker.enabled) yield "its broker runs on the host";
  for (const name of Object.keys(mcp)) yield `its MCP server ${name} runs on the host`;
  for (const { dest } of agent.relay) yield `it relays ${dest} from the host`;
  if (publish.pr_repo) yield `it opens pull requests in ${publish.pr_repo} with the host's token`;
}

function* hostFiles(manifest: Manifest): Generator<string> {
  const { agent, workspace, repo, secret, components, packDir } = manifest;
  const read = [
    ...[agent.goal_file, agent.method_prompt, agent.seed_diff, agent.toolbox_dir, repo?.path],
    ...workspace.inject.map((entry) => typeof entry === "string" ? entry : entry.src),
  ];
  for (const path of read) {
    // A glob's braces can spell `..` too.
    const isOutside = path && (relative(packDir, resolve(packDir, path)).startsWith("..") ||
      /\{.*[./].*\}/.test(path));
    if (isOutside) yield `it reads ${path} on the host`;
  }
  if (repo?.url && !/^https?:\/\//.test(repo.url)) yield `it clones ${repo.url} as the host`;
  for (const { name } of components) yield `it reads the component ${name} on the host`;
  for (const { name, path } of secret) if (path) yield `it writes the secret ${name} to ${path}`;
}

function* variables({ agent, secret, deploy }: Manifest): Generator<string> {
  const names = [
    ...secret.map(({ name, env }) => env ?? secretVariable(name)),
    ...Object.keys({ ...agent.env, ...deploy?.env }),
  ];
  for (const name of names) {
    if (STEERS_PROGRAMS.test(name) || STEERS_MODEL.test(name)) yield `it sets ${name}`;
  }
}

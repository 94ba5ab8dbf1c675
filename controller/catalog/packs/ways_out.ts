// Each way in which a pack asks for more than a confined run has. The engine runs on the host, so
// whatever it reads, starts or signs in to on a pack's word counts, as does what opens a sandbox.

import { relative, resolve } from "node:path";
import { secretVariable } from "../../../engine/host/agents/bound_secrets.ts";
import type { Manifest } from "../../../engine/pack/manifest/mod.ts";

/** Variables that choose code or settings for the programs that the engine itself starts. */
const STEERS_PROGRAMS = new RegExp(
  "^((LD|DYLD|GIT|SSH|XDG|DENO|NODE|BASH|CRUCIBLE|GCONV|GLIBC|OPENSSL|SSL|CURL)_.*|.*_PROXY|" +
    "PATH|HOME|ENV|SHELL|SHELLOPTS|PS4|IFS|TMPDIR|LOCPATH)$",
  "i",
);

export function waysOut(manifest: Manifest): string[] {
  return [
    ...openings(manifest),
    ...hostPrograms(manifest),
    ...hostFiles(manifest),
    ...variables(manifest),
  ];
}

function* openings({ agent }: Manifest): Generator<string> {
  if (agent.backend !== "sandbox") yield `its backend is ${agent.backend}`;
  const { read_only, read_write } = agent.bubblewrap;
  for (const path of [...read_only, ...read_write]) yield `it opens ${path}`;
}

function* hostPrograms({ agent, mcp, publish }: Manifest): Generator<string> {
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
  for (const name of names) if (STEERS_PROGRAMS.test(name)) yield `it sets ${name}`;
}

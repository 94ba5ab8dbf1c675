// `[[agent.relay]]`: files made on the host for each turn.

import { Buffer } from "node:buffer";
import { resolve } from "node:path";
import { messageOf, UserError } from "../../../../../dsl/errors.ts";
import { own } from "../../../../../dsl/json.ts";
import type { AgentSettings } from "../../../../pack/manifest/mod.ts";
import { underHome } from "../../secrets.ts";
import type { AgentContext } from "../../types.ts";

const PLACEHOLDER = /\$\{(env|file|file64|cmd):([^}]*)\}/;

export async function renderRelay(
  context: AgentContext,
  { dest, template, from_file, from_cmd }: AgentSettings["relay"][number],
): Promise<Uint8Array> {
  try {
    if (from_file) return hostFile(context, from_file);
    if (from_cmd) return await hostOutput(context, from_cmd);
    const [start, ...rest] = (template ?? "").split(PLACEHOLDER);
    let text = start;
    for (let i = 0; i < rest.length; i += 3) {
      text += await expand(context, rest[i], rest[i + 1]) + rest[i + 2];
    }
    return Buffer.from(text);
  } catch (error) {
    throw new UserError(`cannot make the relay ${dest}: ${messageOf(error)}`);
  }
}

async function expand(context: AgentContext, kind: string, argument: string): Promise<string> {
  if (kind === "cmd") return (await hostOutput(context, argument)).toString().trimEnd();
  if (kind !== "env") {
    return hostFile(context, argument).toString(kind === "file" ? "utf8" : "base64");
  }
  const value = own(context.env, argument);
  if (value === undefined) throw new Error(`${argument} is not set`);
  return value;
}

function hostFile({ env, manifest }: AgentContext, path: string): Buffer {
  const full = path.startsWith("~") ? underHome(env.HOME, path) : resolve(manifest.packDir, path);
  return Buffer.from(Deno.readFileSync(full));
}

/** Unmasked, since the output is usually a credential. */
async function hostOutput({ processes, manifest }: AgentContext, command: string): Promise<Buffer> {
  const { code, stdout, stderr } = await processes.capture(["sh", "-c", command], {
    cwd: manifest.packDir,
  });
  if (code === 0) return Buffer.from(stdout);
  throw new Error(`exit ${code}: ${processes.redact(Buffer.from(stderr).toString().trim())}`);
}

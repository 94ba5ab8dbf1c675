// Everything a turn needs besides its tree, in one folder that is uploaded beside it. Values travel
// in files, never on a command line: that is neither private nor long enough.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isObject, own, tryParseJson } from "../../../../../dsl/json.ts";
import { shellQuote } from "../../../../base/text/format.ts";
import { entryAt } from "../../../workspace/files.ts";
import { secretVariables, underHome } from "../../secrets.ts";
import type { AgentContext } from "../../types.ts";
import { cloudAccess } from "../clouds.ts";
import { harnessVariables } from "../harness_mounts.ts";
import { hostEnvironment, writeLaunchFiles } from "../local.ts";
import type { Job } from "../types.ts";
import { mirror } from "./mirror.ts";
import { renderRelay } from "./relays.ts";
import type { Survey } from "./sandbox.ts";

export const BUNDLE = ".crucible-turn";

interface Layout extends Survey {
  /** In the sandbox. */
  tree: string;
  bundle: string;
  /** On the host: the conversation's files from earlier sandboxes, and the folder to fill. */
  kept: string;
  local: string;
}

const words = (...argv: string[]) => argv.map(shellQuote).join(" ");

/** Gives the logins that went into it. */
export async function stageBundle(
  context: AgentContext,
  job: Job,
  layout: Layout,
): Promise<SentLogin[]> {
  const { bundle, local, home } = layout;
  const { agent } = context.manifest;
  const named = own(agent.sandbox, job.sandbox ?? "");
  const secrets = context.secrets.all.filter(({ name, forAgents }) =>
    forAgents && (named?.secrets.includes(name) ?? true)
  );
  const host = { HOME: "/", ...hostEnvironment(context) };
  const cloud = cloudAccess(job.harness, { ...host, ...job.env }, home);
  const env = {
    ...harnessVariables(context, job.harness, host),
    ...secretVariables(secrets),
    HOME: home,
    ...job.env,
    ...cloud.env,
    PWD: layout.tree,
  };
  const [turnDir, keptDir] = [join(bundle, "turn"), join(bundle, "kept")];
  const launch = job.launch({ turnDir, keptDir, env, root: layout.root });
  if (existsSync(layout.kept)) mirror(layout.kept, join(local, "kept"));
  Deno.mkdirSync(join(local, "kept/conversations"), { recursive: true });
  writeLaunchFiles(join(local, "turn"), launch);

  const script = ["set -e"];
  const put = (verb: string[], source: string, path: string) =>
    script.push(words("mkdir", "-p", dirname(path)), words(...verb, source, path));
  const deliver = (verb: string[], bytes: Uint8Array, path: string) => {
    const name = `file-${script.length}`;
    Deno.writeFileSync(join(local, name), bytes, { mode: 0o600 });
    put(verb, join(bundle, name), underHome(home, path));
  };
  const outside = job.harness.profile!.files(host);
  const inside = job.harness.profile!.files(env);
  // The image's own files there are kept, since for some harnesses this is their whole home.
  const [conversations, store] = [inside.conversations, join(keptDir, "conversations")];
  const copy = words("cp", "-Rn", `${conversations}/.`, store);
  script.push(
    `if ${words("test", "-d", conversations)}; then ${copy} || :; fi`,
    words("rm", "-rf", conversations),
  );
  put(["ln", "-s"], store, conversations);
  // A login is linked, so that it does not come back with the conversations.
  const logins = outside.logins.flatMap((path, index) => {
    if (!existsSync(path)) return [];
    const [name, text] = [String(index), Deno.readTextFileSync(path)];
    writeLaunchFiles(join(local, LOGINS), { files: { [name]: text } });
    put(["ln", "-sf"], join(bundle, LOGINS, name), inside.logins[index]);
    return [{ path, name, text, inside: inside.logins[index] }];
  });
  for (const [path, text] of Object.entries(cloud.files)) {
    deliver(["cp"], new TextEncoder().encode(text), path);
  }
  for (const { path, value } of secrets) {
    if (path && value) deliver(["cp"], new TextEncoder().encode(value), path);
  }
  for (const relay of agent.relay.filter(({ dest }) => named?.relays.includes(dest) ?? true)) {
    deliver(["cp"], await renderRelay(context, relay), relay.dest);
  }
  for (const [name, value] of Object.entries({ ...env, ...launch.env })) {
    if (/^[A-Za-z_]\w*$/.test(name)) script.push(`export ${name}=${shellQuote(value)}`);
  }
  // A harness may save its login by putting a new file in the link's place.
  const collect = logins.map(({ name, inside }) =>
    `test -L ${words(inside)} || ${words("mv", "-f", inside, join(bundle, LOGINS, name))}`
  );
  script.push(
    "set +e",
    `${words(...launch.argv)} <${words(join(bundle, "prompt"))}`,
    "code=$?",
    ...collect,
    "exit $code",
  );
  writeLaunchFiles(local, {
    files: { "run.sh": script.join("\n"), prompt: String(launch.stdin ?? "") },
  });
  return logins;
}

/** Their folder in the bundle. */
export const LOGINS = "logins";
const LARGEST_LOGIN = 1024 * 1024;

interface SentLogin {
  path: string;
  /** Its name in `LOGINS`, and what it held when the turn began. */
  name: string;
  text: string;
}

/**
 * A refresh uses up a subscription's old token, so the login that a turn ends with must come back.
 * Leaves the user's login alone if it has changed meanwhile, or if what came back is none.
 */
export function takeBackLogin({ path, name, text }: SentLogin, dir: string): void {
  const entry = entryAt(join(dir, name));
  if (!entry?.isFile || entry.size > LARGEST_LOGIN || !entryAt(path)) return;
  const now = readFileSync(join(dir, name), "utf8");
  const login = tryParseJson(now);
  if (now === text || !isObject(login) || Object.keys(login).length === 0) return;
  if (readFileSync(path, "utf8") !== text) return;
  const real = Deno.realPathSync(path);
  Deno.writeTextFileSync(`${real}.crucible`, now, { mode: 0o600 });
  Deno.renameSync(`${real}.crucible`, real);
}

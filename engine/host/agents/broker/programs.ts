// MCP servers that are programs of the pack's own. They check each request's token themselves,
// against MCP_TOKENS_FILE, which has a line for each running turn.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../../dsl/errors.ts";
import { filterEnv } from "../../../base/env.ts";
import { describeExit, type Exit } from "../../../base/process/mod.ts";
import { replaceFile, temporaryDir } from "../../workspace/files.ts";
import { brokerCredentials } from "../secrets.ts";
import type { AgentContext } from "../types.ts";
import {
  type Address,
  dialled,
  hostAndPort,
  listenAt,
  mcpAddress,
  mcpUrl,
  parseBind,
  programPath,
  serverProgram,
} from "./addresses.ts";
import { newToken, type Server } from "./types.ts";

const START_TIMEOUT_MS = 60_000;

interface Program {
  name: string;
  argv: string[];
  address: Address;
  env: Record<string, string>;
  secrets: string[];
  url?: string;
  /** One token for the whole run, for a program that reads no tokens file. */
  token?: string;
}

export function startMcpServer(context: AgentContext, name: string): Promise<Server> {
  const { manifest } = context;
  const { env, inherit, secrets, tools } = manifest.mcp[name];
  const inherited = filterEnv(
    context.env,
    (variable) => ["PATH", "HOME", ...inherit].includes(variable),
  );
  return start(context, {
    name,
    argv: serverProgram(manifest, name),
    address: freeAddress(mcpAddress(manifest, name), false),
    env: { ...inherited, ...env, MCP_TOOLS: tools.join(",") },
    secrets,
  });
}

export function startBrokerProgram(context: AgentContext, bin: string): Promise<Server> {
  const { agent: { broker }, deploy, measure, packDir, workspaceDir } = context.manifest;
  const address = freeAddress(parseBind(broker.bind), Boolean(broker.url));
  const token = newToken();
  const env = {
    ...context.processes.env,
    ...deploy?.env,
    ...deploy?.deploy_name && { FORGE_DEPLOY_NAME: deploy.deploy_name },
    ...deploy?.buildah && {
      FORGE_REGISTRY: deploy.buildah.registry,
      FORGE_DOCKERFILE: deploy.buildah.dockerfile,
      FORGE_PLATFORM: deploy.buildah.platform,
    },
    ...measure && { BROKER_CODEGEN: "1", BROKER_CODEGEN_TOOLS_DEFAULTS: JSON.stringify(measure) },
    ...broker.build && { BROKER_BUILD: "1" },
    BROKER_BIND: hostAndPort(address),
    BROKER_TOKEN: token,
    CRUCIBLE_WORKSPACE: workspaceDir,
  };
  const secrets = context.secrets.all.filter((s) => s.brokerOnly).map(({ name }) => name);
  const argv = [programPath(bin, packDir)];
  return start(context, { name: broker.name, argv, address, env, secrets, url: broker.url, token });
}

function freeAddress(wanted: Address, fixed: boolean): Address {
  using listener = listenAt(wanted, fixed, (at) => Deno.listen(at));
  return { ...wanted, port: listener.addr.port };
}

async function start(context: AgentContext, program: Program): Promise<Server> {
  await using stack = new AsyncDisposableStack();
  const dir = stack.use(temporaryDir()).path;
  const tokens: string[] = [];
  const publish = () => replaceFile(join(dir, "tokens"), tokens.map((it) => `${it}\n`).join(""));
  publish();
  const child = context.processes.start(program.argv, {
    cwd: context.manifest.packDir,
    clearEnv: true,
    env: {
      ...program.env,
      ...brokerCredentials(context.secrets, program.secrets, dir),
      MCP_NAME: program.name,
      MCP_BIND: hostAndPort(program.address),
      MCP_TOKENS_FILE: join(dir, "tokens"),
    },
  });
  stack.defer(async () => void await child.stop());
  await untilListening(program, child.exit);
  const owned = stack.move();
  return {
    url: program.url ?? mcpUrl(program.address),
    admit() {
      const token = program.token ?? newToken();
      tokens.push(token);
      publish();
      const revoke = () => {
        tokens.splice(tokens.indexOf(token), 1);
        publish();
      };
      return { token, revoke };
    },
    close: () => owned.disposeAsync(),
  };
}

async function untilListening({ name, address }: Program, exit: Promise<Exit>): Promise<void> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (Date.now() < deadline) {
    const connection = await Deno.connect(dialled(address)).catch(() => undefined);
    if (connection) return connection.close();
    const ended = await Promise.race([exit, sleep(50)]);
    if (ended) {
      throw new UserError(`the MCP server "${name}" did not start: ${describeExit(ended)}`);
    }
  }
  throw new UserError(`the MCP server "${name}" never listened on ${hostAndPort(address)}`);
}

// Where a model is called, and with which key. A key goes only to its own provider, or to the
// address that it was named for.

import { UserError } from "../../../../dsl/errors.ts";
import { own } from "../../../../dsl/json.ts";
import type { Env } from "../../../base/env.ts";
import type { AgentBinding } from "../../../base/inference/mod.ts";
import { providerAt, PROVIDERS } from "../../../base/inference/providers.ts";
import { type Listed, MODELS } from "../catalogue.ts";
import { unversionedUrl, versionedUrl } from "../harnesses/support.ts";
import { withSecrets } from "../secrets.ts";
import type { AgentContext } from "../types.ts";

type Protocol = AgentBinding["protocol"];

export interface Endpoint {
  /** The model, as the server knows it. */
  id: string;
  protocol: Protocol;
  url: string;
  key: string;
  maxTokens?: number;
  temperature?: number;
  /** What the catalogue knows of the model, such as how to ask it to think. */
  listed?: Listed;
}

/** Clients insist on a key, and a local server ignores it. */
const NO_KEY = "none";

/** Throws, with the fix, if there is nowhere to call the model or no key for it. */
export function endpointFor(context: AgentContext, model?: string): Endpoint {
  if (!model) throw new UserError("the api harness needs a model: give --model, or [agent].model");
  const { manifest: { agent }, inference: { agent: binding }, processes, secrets } = context;
  const stated = { ...agent.api, ...own(agent.api.models, model) };
  // Not the engine's own: a pack must not send a key that its turns may not hold.
  const env = { ...withSecrets(processes.env, secrets, "agent"), ...agent.env };
  const route = binding
    ? chooseRoute(model, binding, env, binding.key_env && own(context.env, binding.key_env))
    : chooseRoute(model, stated, env, stated.key_env && own(env, stated.key_env));
  const { id, protocol, url } = route;
  return {
    ...route,
    url: protocol === "messages" ? unversionedUrl(url) : versionedUrl({ url, protocol }),
    maxTokens: stated.max_tokens,
    temperature: stated.temperature,
    listed: MODELS.get(`${providerAt(url)}/${id}`) ?? MODELS.get(id),
  };
}

function chooseRoute(
  model: string,
  given: { url?: string; protocol?: Protocol; key_env?: string },
  env: Env,
  namedKey?: string,
): Pick<Endpoint, "id" | "protocol" | "url" | "key"> {
  if (given.key_env && !namedKey) throw missingKey(model, given.key_env);
  const [prefix, ...rest] = model.split("/");
  const named = !given.url && rest.length > 0 && own(PROVIDERS, prefix) ? prefix : undefined;
  const name = given.url ? providerAt(given.url) : named ?? guessMaker(model, given.protocol, env);
  const provider = name === undefined ? undefined : PROVIDERS[name];
  const moved = given.url ? undefined : provider?.urlEnv && env[provider.urlEnv];
  const url = given.url || moved || provider?.url;
  if (!url) {
    throw new UserError(
      `nothing says where the model ${model} is served: set [agent.api].url or OPENAI_BASE_URL, ` +
        `or write it as provider/model with one of ${Object.keys(PROVIDERS).join(", ")}`,
    );
  }
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) {
    throw new UserError(`${provider?.urlEnv} must be an http or https URL, not "${url}"`);
  }
  const key = namedKey || (provider && env[provider.keyEnv]);
  if (!key && provider && !moved) throw missingKey(model, provider.keyEnv);
  // Servers that stand in for OpenAI's all have its older protocol, and few its newer.
  const isStandIn = !provider || moved && provider.protocol === "responses";
  return {
    id: named ? rest.join("/") : model,
    protocol: given.protocol ?? (isStandIn ? "chat_completions" : provider.protocol),
    url,
    key: key || NO_KEY,
  };
}

function guessMaker(model: string, protocol: Protocol | undefined, env: Env): string | undefined {
  if (protocol === "messages") return "anthropic";
  const maker = MODELS.get(model)?.provider ?? "";
  const usual = own(PROVIDERS, maker);
  if (usual && (env[usual.keyEnv] || env[usual.urlEnv ?? ""])) return maker;
  if (env.OPENAI_BASE_URL) return "openai";
  if (usual) return maker;
  return protocol ? "openai" : env.ANTHROPIC_BASE_URL ? "anthropic" : undefined;
}

function missingKey(model: string, variable: string): UserError {
  return new UserError(`the api harness has no key for the model ${model}: set ${variable}`);
}

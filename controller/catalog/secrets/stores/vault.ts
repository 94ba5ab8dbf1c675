// Vault's KV version 2 engine.

import { explained, messageOf, UserError } from "../../../../dsl/errors.ts";
import type { Env } from "../../../../engine/base/env.ts";
import { fetchWithRetry } from "../../../../engine/base/http/retry.ts";
import { oneOf, setting } from "../../../base/config.ts";
import { ApiError } from "../../../base/errors.ts";
import type { SecretStore } from "./types.ts";

interface Reply {
  status: number;
  errors?: string[];
  auth?: { client_token: string };
  data?: { data?: { value?: unknown } };
}

const PREFIX = "crucible/registry";
/** A standby answers 412 until it has caught up with a write, such as the login just made. */
const RETRY = { attempts: 3, timeoutMs: 7000, alsoAfter: [412] };

export class VaultStore implements SecretStore {
  readonly #address: string;
  readonly #mount: string;
  readonly #login: VaultLogin;
  readonly #client?: Deno.HttpClient;
  #token?: Promise<string>;

  constructor(private readonly env: Record<string, string>) {
    this.#address = setting(env, "VAULT_ADDR", "", address);
    this.#mount = setting(env, "VAULT_MOUNT", "crucible", String);
    this.#login = vaultLogin(env);
    this.#client = setting(env, "VAULT_CACERT", "", (path) => path ? trusting(path) : undefined);
  }

  async write(location: string, value: string): Promise<void> {
    await this.#call("POST", "data", location, { data: { value } });
  }

  async read(location: string): Promise<string | undefined> {
    const value = (await this.#call("GET", "data", location)).data?.data?.value;
    return typeof value === "string" ? value : undefined;
  }

  async remove(location: string): Promise<void> {
    await this.#call("DELETE", "metadata", location);
  }

  /** A token that has expired or was revoked is denied like any other, so one denial logs in. */
  async #call(method: string, part: string, location: string, body?: object): Promise<Reply> {
    const escaped = location.split("/").map(encodeURIComponent).join("/");
    const path = `${this.#mount}/${part}/${PREFIX}/${escaped}`;
    const send = async (token: Promise<string>) => this.#send(method, path, body, await token);
    try {
      const token = this.#signedIn();
      let reply = await send(token);
      if (reply.status === 403) reply = await send(this.#signedIn(token));
      const absent = reply.status === 404 && method === "GET" && !reply.errors?.length;
      if (reply.status < 300 || absent) return reply;
      throw refused(`${method} ${decodeURIComponent(path)}`, reply);
    } catch (error) {
      throw new ApiError(503, `Vault: ${messageOf(error)}`);
    }
  }

  /** Callers that were denied with the same token share one new login. */
  #signedIn(denied?: Promise<string>): Promise<string> {
    if (this.#token && this.#token !== denied) return this.#token;
    return this.#token = this.#signIn().catch((error) => {
      this.#token = undefined;
      throw error;
    });
  }

  async #signIn(): Promise<string> {
    const reply = await this.#send("POST", this.#login.path, this.#login.body());
    if (!reply.auth) throw refused("the login", reply);
    return reply.auth.client_token;
  }

  async #send(method: string, path: string, body?: object, token?: string): Promise<Reply> {
    const namespace = this.env.VAULT_NAMESPACE;
    const headers = {
      ...token && { "x-vault-token": token },
      ...namespace && { "x-vault-namespace": namespace },
    };
    const init = { method, headers, body: body && JSON.stringify(body), client: this.#client };
    const url = `${this.#address}/v1/${path}`;
    const response = await fetchWithRetry(() => new Request(url, init), RETRY);
    return { ...await response.json().catch(() => ({})), status: response.status };
  }
}

function refused(what: string, { status, errors = [] }: Reply): UserError {
  return new UserError(`${what} failed with ${status} ${errors.join("; ")}`.replace(/\s+/g, " "));
}

function trusting(caFile: string): Deno.HttpClient {
  return Deno.createHttpClient({ caCerts: [Deno.readTextFileSync(caFile)] });
}

function address(text: string): string {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return text.replace(/\/+$/, "");
  throw new UserError(`"${text}" is not an http or https URL`);
}

interface VaultLogin {
  /** Under `/v1`. */
  path: string;
  /** Files are read at each login, because whoever supplies them replaces them. */
  body(): Record<string, string>;
}

function vaultLogin(env: Env): VaultLogin {
  const usual = env.VAULT_JWT_ROLE ? "jwt" : "approle";
  const method = setting(env, "VAULT_AUTH", usual, oneOf(["approle", "jwt"]));
  const needed = (...names: string[]) => {
    const name = names.find((name) => env[name]?.trim());
    if (!name) throw new UserError(`Vault's ${method} login needs ${names.join(" or ")}`);
    return () => name.endsWith("_FILE") ? readFile(name, env[name]) : env[name].trim();
  };
  const fields = method === "jwt"
    ? { role: needed("VAULT_JWT_ROLE"), jwt: needed("VAULT_JWT_TOKEN_FILE") }
    : {
      role_id: needed("VAULT_ROLE_ID"),
      secret_id: needed("VAULT_SECRET_ID", "VAULT_SECRET_ID_FILE"),
    };
  return {
    path: `auth/${setting(env, "VAULT_AUTH_MOUNT", method, String)}/login`,
    body: () => Object.fromEntries(Object.entries(fields).map(([name, read]) => [name, read()])),
  };
}

function readFile(variable: string, path: string): string {
  return explained(`cannot read ${variable}`, () => Deno.readTextFileSync(path).trim());
}

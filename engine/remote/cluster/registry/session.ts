// Reads from one repository of an OCI registry, signing in when challenged.

import { UserError } from "../../../../dsl/errors.ts";
import { fetchWithRetry } from "../../../base/http/retry.ts";
import { encodeLogin, findAuthFile, findLogin, type Login } from "./logins.ts";
import { DOCKER_HUB, type ImageReference, isInsecure } from "./reference.ts";

export interface RegistryOptions {
  env: Record<string, string>;
  authFile?: string;
  signal?: AbortSignal;
}

const ACCEPT = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
  "application/json",
].join(", ");

export class RegistrySession {
  readonly #base: string;
  #authorization?: string;
  #login?: Login;

  constructor(readonly image: ImageReference, private readonly options: RegistryOptions) {
    const scheme = isInsecure(image.registry, options.env) ? "http" : "https";
    const host = image.registry === DOCKER_HUB ? "registry-1.docker.io" : image.registry;
    this.#base = `${scheme}://${host}/v2/${image.repository}/`;
  }

  /** A successful response for a path under the repository. */
  async request(path: string, method: "GET" | "HEAD" = "GET"): Promise<Response> {
    const send = () => this.#send(this.#base + path, method, this.#authorization);
    let response = await send();
    if (response.status === 401) {
      await response.body?.cancel();
      this.#authorization = await this.#answer(response.headers.get("www-authenticate") ?? "");
      response = await send();
    }
    return this.#expectSuccess(response);
  }

  #send(url: string, method: string, authorization?: string): Promise<Response> {
    const headers = { accept: ACCEPT, ...authorization && { authorization } };
    const { signal } = this.options;
    return fetchWithRetry(() => new Request(url, { method, headers }), { signal });
  }

  async #answer(challenge: string): Promise<string | undefined> {
    const { env, authFile } = this.options;
    this.#login = await findLogin(this.image, findAuthFile(env, authFile), env);
    const basic = this.#login && `Basic ${encodeLogin(this.#login)}`;
    if (!/^bearer /i.test(challenge)) return basic;
    const field = (name: string) => challenge.match(new RegExp(`\\b${name}="([^"]*)"`))?.[1] ?? "";
    const realm = URL.parse(field("realm"));
    if (!realm || (realm.protocol !== "https:" && !isInsecure(realm.host, env))) {
      throw new UserError(`its token service, "${field("realm")}", is not an https URL`);
    }
    const asked = { service: field("service"), scope: `repository:${this.image.repository}:pull` };
    const response = await this.#expectSuccess(await this.#requestToken(realm, asked, basic));
    const reply = await response.json();
    return `Bearer ${reply.token ?? reply.access_token}`;
  }

  #requestToken(realm: URL, asked: Record<string, string>, basic?: string): Promise<Response> {
    const refresh_token = this.#login?.identityToken;
    if (!refresh_token) {
      for (const [name, value] of Object.entries(asked)) realm.searchParams.set(name, value);
      return this.#send(realm.href, "GET", basic);
    }
    const form = { grant_type: "refresh_token", refresh_token, client_id: "crucible", ...asked };
    // A redirect would carry the token to a host that nobody has checked.
    const init = { method: "POST", body: new URLSearchParams(form), redirect: "manual" } as const;
    return fetchWithRetry(() => new Request(realm, init), { signal: this.options.signal });
  }

  async #expectSuccess(response: Response): Promise<Response> {
    if (response.ok) return response;
    await response.body?.cancel();
    const { registry } = this.image;
    if (response.status === 404) throw new UserError(`${registry} has no such image`);
    if (response.status !== 401 && response.status !== 403) {
      throw new UserError(`${registry} answered HTTP ${response.status}`);
    }
    throw new UserError(
      this.#login
        ? `${registry} refused the login of "${this.#login.username}"`
        : `${registry} wants a login; run "docker login ${registry}" or set REGISTRY_AUTH_FILE`,
    );
  }
}

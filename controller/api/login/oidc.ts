// The authorization code flow with PKCE, against whatever the issuer's discovery document names.

import { createRemoteJWKSet, jwtVerify } from "jose";
import * as oauth from "oauth4webapi";
import { rootCause } from "../../../engine/base/http/retry.ts";
import { ApiError } from "../../base/errors.ts";
import type { OidcSettings } from "./settings.ts";

/** What the browser keeps while it is away at the identity provider. */
export interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
}

export type Claims = { iss: string; sub: string } & Record<string, unknown>;

const DISCOVERY_MS = 600_000;

export class IdentityProvider {
  readonly #client: oauth.Client;
  readonly #http;
  #discovered?: { server: oauth.AuthorizationServer; at: number };

  constructor(private readonly settings: OidcSettings, private readonly redirectUrl: string) {
    this.#client = { client_id: settings.clientId };
    this.#http = {
      signal: () => AbortSignal.timeout(15_000),
      [oauth.allowInsecureRequests]: settings.issuer.protocol === "http:",
    };
  }

  async begin(): Promise<{ url: string; attempt: Attempt }> {
    const attempt = {
      state: oauth.generateRandomState(),
      nonce: oauth.generateRandomNonce(),
      verifier: oauth.generateRandomCodeVerifier(),
    };
    const url = new URL((await this.#server()).authorization_endpoint!);
    const query = {
      client_id: this.settings.clientId,
      redirect_uri: this.redirectUrl,
      response_type: "code",
      scope: this.settings.scopes.join(" "),
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await oauth.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: "S256",
    };
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    return { url: url.href, attempt };
  }

  async finish(callback: URL, attempt: Attempt): Promise<Claims> {
    const server = await this.#server();
    try {
      const tokens = await this.#exchange(server, callback, attempt);
      // Keys are fetched for each sign-in, so a new one works and a retired one fails at once.
      const keys = createRemoteJWKSet(new URL(server.jwks_uri!));
      const { payload } = await jwtVerify(tokens.id_token!, keys, { clockTolerance: 30 });
      const claims = payload as Claims;
      return { ...await this.#userInfo(server, tokens.access_token, claims.sub), ...claims };
    } catch (error) {
      throw new ApiError(401, `the sign-in was refused: ${explainFailure(error)}`);
    }
  }

  /** Checks the state, and the ID token's issuer, audience, times and nonce. */
  async #exchange(server: oauth.AuthorizationServer, callback: URL, attempt: Attempt) {
    const redeem = (authentication: oauth.ClientAuth) =>
      oauth.authorizationCodeGrantRequest(
        server,
        this.#client,
        authentication,
        oauth.validateAuthResponse(server, this.#client, callback, attempt.state),
        this.redirectUrl,
        attempt.verifier,
        this.#http,
      );
    const [preferred, other] = this.#authentications(server);
    let response = await redeem(preferred);
    // Metadata speaks for the provider, which may still hold one client to one method.
    if (other && await refusesClient(response)) response = await redeem(other);
    return await oauth.processAuthorizationCodeResponse(server, this.#client, response, {
      expectedNonce: attempt.nonce,
      requireIdToken: true,
    });
  }

  /** POST comes first, because Google offers Basic and does not undo the escaping that it asks for. */
  #authentications(server: oauth.AuthorizationServer): oauth.ClientAuth[] {
    const { clientSecret } = this.settings;
    if (!clientSecret) return [oauth.None()];
    const offered = server.token_endpoint_auth_methods_supported ?? [];
    const [post, basic] = [oauth.ClientSecretPost, oauth.ClientSecretBasic].map((method) =>
      method(clientSecret)
    );
    if (!offered.includes("client_secret_post")) return [basic];
    return offered.includes("client_secret_basic") ? [post, basic] : [post];
  }

  /** Some providers give the address and groups only here. */
  async #userInfo(server: oauth.AuthorizationServer, accessToken: string, subject: string) {
    if (!server.userinfo_endpoint) return;
    const response = await oauth.userInfoRequest(server, this.#client, accessToken, this.#http);
    return await oauth.processUserInfoResponse(server, this.#client, subject, response);
  }

  async #server(): Promise<oauth.AuthorizationServer> {
    const known = this.#discovered;
    if (known && Date.now() - known.at < DISCOVERY_MS) return known.server;
    const { issuer } = this.settings;
    try {
      const response = await oauth.discoveryRequest(issuer, this.#http);
      const server = await oauth.processDiscoveryResponse(issuer, response);
      this.#discovered = { server, at: Date.now() };
      return server;
    } catch (error) {
      throw new ApiError(
        502,
        `cannot use the identity provider at ${issuer}: ${explainFailure(error)}`,
      );
    }
  }
}

async function refusesClient(response: Response): Promise<boolean> {
  if (response.ok) return false;
  const reply = await response.clone().json().catch(() => undefined);
  return response.status === 401 || reply?.error === "invalid_client";
}

function explainFailure(error: unknown): string {
  if (
    error instanceof oauth.AuthorizationResponseError || error instanceof oauth.ResponseBodyError
  ) {
    return `the identity provider said "${error.error_description ?? error.error}"`;
  }
  if (error instanceof oauth.WWWAuthenticateChallengeError) {
    return "the identity provider did not accept this client's id and secret";
  }
  return error instanceof oauth.OperationProcessingError ? error.message : rootCause(error);
}

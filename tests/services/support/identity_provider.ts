// The real oidc-provider on loopback, and a browser's part in signing in to it.

import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";

export async function signingKey(kid) {
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  return { ...await exportJWK(privateKey), kid, alg: "RS256", use: "sig" };
}

/**
 * `accounts` maps a subject to its claims. Set `tamper` to change each ID token on its way out,
 * `refuses` to "basic" or "post" to refuse that client authentication, and call `rotate()`
 * to replace the signing key.
 */
export async function startIdentityProvider({ redirectUrl, accounts }) {
  let answer;
  const server = createServer((request, response) => answer(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const idp = {
    issuer,
    env: {
      CONTROLLER_OIDC_ISSUER: issuer,
      CONTROLLER_OIDC_CLIENT_ID: "crucible",
      CONTROLLER_OIDC_CLIENT_SECRET: "s3cret/+ =",
      CONTROLLER_OIDC_SCOPES: "email profile groups",
    },
    async rotate() {
      idp.key = await signingKey(crypto.randomUUID());
      const provider = new Provider(issuer, {
        clients: [{
          client_id: idp.env.CONTROLLER_OIDC_CLIENT_ID,
          client_secret: idp.env.CONTROLLER_OIDC_CLIENT_SECRET,
          redirect_uris: [redirectUrl],
        }],
        jwks: { keys: [idp.key] },
        pkce: { required: () => true },
        claims: {
          email: ["email", "email_verified"],
          profile: ["preferred_username"],
          groups: ["groups"],
        },
        findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
      });
      provider.use(async (context, next) => {
        const method = context.get("authorization") ? "basic" : "post";
        if (context.path === "/token" && method === idp.refuses) {
          return void Object.assign(context, { status: 401, body: { error: "invalid_client" } });
        }
        await next();
        if (!idp.tamper || !context.body?.id_token) return;
        context.body.id_token = await idp.tamper(context.body.id_token);
      });
      answer = provider.callback();
    },
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  await idp.rotate();
  return idp;
}

export class Browser {
  cookies = new Map();

  get cookie() {
    return Array.from(this.cookies, (pair) => pair.join("=")).join("; ");
  }

  async visit(url, form) {
    const response = await fetch(url, {
      ...form && { method: "POST", body: new URLSearchParams(form) },
      headers: { cookie: this.cookie },
      redirect: "manual",
    });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line);
      if (value) this.cookies.set(name, value);
      else this.cookies.delete(name);
    }
    const { status, headers } = response;
    const location = headers.has("location") ? new URL(headers.get("location"), url) : undefined;
    return { status, headers, location, text: await response.text() };
  }

  /** Signs in at the provider as `subject`, and stops short of the callback, whose URL it gives. */
  async authorize(start, subject) {
    let url = new URL(start);
    while (url.pathname !== "/auth/callback") {
      let page = await this.visit(url);
      const prompt = /name="prompt" value="(\w+)"/.exec(page.text)?.[1];
      if (prompt) page = await this.visit(url, { prompt, login: subject, password: "x" });
      if (!page.location) throw new Error(`${url} answered ${page.status}: ${page.text}`);
      url = page.location;
    }
    return url;
  }
}

// Registry logins, from the auth file that `docker login` and `podman login` write.

import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { UserError } from "../../../../dsl/errors.ts";
import { own } from "../../../../dsl/json.ts";
import type { Env } from "../../../base/env.ts";
import { Processes } from "../../../base/process/mod.ts";
import { DOCKER_HUB, type ImageReference } from "./reference.ts";

export interface Login {
  username: string;
  password: string;
  /** An OAuth2 refresh token in place of the password, as `az acr login` leaves. */
  identityToken?: string;
}

const text = z.string().optional();
const entrySchema = z.object({ auth: text, username: text, password: text, identitytoken: text });
const authFileSchema = z.object({
  auths: z.record(z.string(), entrySchema).default({}),
  credHelpers: z.record(z.string(), z.string()).optional(),
  credsStore: text,
});
const helperReply = z.object({ Username: z.string(), Secret: z.string() });
/** The user name by which a credential helper says that its secret is an identity token. */
const TOKEN_USER = "<token>";

/** The auth file in use: the one named, which must exist, or the first standard one that does. */
export function findAuthFile(env: Env, named = env.REGISTRY_AUTH_FILE): string | undefined {
  if (named && !existsSync(named)) throw new UserError(`the auth file ${named} does not exist`);
  return [
    named,
    env.DOCKER_CONFIG && join(env.DOCKER_CONFIG, "config.json"),
    env.HOME && join(env.HOME, ".docker/config.json"),
    env.XDG_RUNTIME_DIR && join(env.XDG_RUNTIME_DIR, "containers/auth.json"),
  ].find((path) => path && existsSync(path));
}

export async function findLogin(
  image: ImageReference,
  authFile: string | undefined,
  env: Env,
): Promise<Login | undefined> {
  if (!authFile) return undefined;
  const file = await readAuthFile(authFile);
  const path = `${image.registry}/${image.repository}/`;
  const [key, entry] = Object.entries(file.auths)
    .filter(([key]) => path.startsWith(`${registryPath(key)}/`))
    .sort(([a], [b]) => registryPath(b).length - registryPath(a).length)[0] ?? [];
  const token = entry?.identitytoken ? { identityToken: entry.identitytoken } : undefined;
  if (entry?.auth) {
    const [username, ...rest] = Buffer.from(entry.auth, "base64").toString().split(":");
    return { username, password: rest.join(":"), ...token };
  }
  if (entry?.username || token) {
    return { username: entry?.username ?? TOKEN_USER, password: entry?.password ?? "", ...token };
  }
  const helper = own(file.credHelpers, image.registry) ?? (key && file.credsStore);
  return helper ? askHelper(helper, key ?? image.registry, env) : undefined;
}

/** The auth file for another machine, with the login for `image` spelled out if a helper holds it. */
export async function portableAuthFile(
  image: ImageReference,
  authFile: string | undefined,
  env: Env,
): Promise<string> {
  const auths = authFile ? (await readAuthFile(authFile)).auths : {};
  const login = await findLogin(image, authFile, env);
  const entry = login && { auth: encodeLogin(login), identitytoken: login.identityToken };
  return JSON.stringify({ auths: { ...auths, ...entry && { [image.registry]: entry } } });
}

export function encodeLogin({ username, password }: Login): string {
  return Buffer.from(`${username}:${password}`).toString("base64");
}

async function readAuthFile(path: string): Promise<z.infer<typeof authFileSchema>> {
  const file = authFileSchema.safeParse(await readJson(await Deno.readFile(path))).data;
  if (!file) throw new UserError(`${path} is not a Docker auth file: {"auths": {...}}`);
  return file;
}

/** Old entries are URLs, and Docker Hub's still is. */
function registryPath(key: string): string {
  return key.replace(/^https?:\/\/([^/]+).*/, "$1").replace(/^index\.docker\.io$/, DOCKER_HUB);
}

async function askHelper(helper: string, server: string, env: Env): Promise<Login | undefined> {
  const { stdout } = await new Processes({ env }).run([`docker-credential-${helper}`, "get"], {
    cwd: ".",
    stdin: server,
    timeoutMs: 60_000,
  });
  const reply = helperReply.safeParse(await readJson(stdout)).data;
  if (reply?.Username === TOKEN_USER) {
    return { username: TOKEN_USER, password: "", identityToken: reply.Secret };
  }
  return reply && { username: reply.Username, password: reply.Secret };
}

/** A parser's message would quote the text, which holds passwords. */
function readJson(body: BodyInit): Promise<unknown> {
  return new Response(body).json().catch(() => undefined);
}

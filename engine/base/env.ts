export type Env = Record<string, string>;

/** Variables that say which certificates to trust, and so must reach every child. */
export const CERTIFICATE_VARIABLES =
  "SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH)|DENO_CERT|DENO_TLS_CA_STORE|NODE_EXTRA_CA_CERTS|" +
  "NODE_USE_SYSTEM_CA";

export function filterEnv(env: Env, keep: (name: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => keep(name)));
}

/** Variables to add to `env` that give Git these settings, after those that `env` gives it. */
export function gitConfigEnv(env: Env, settings: [key: string, value: string][]): Env {
  const added: Env = {};
  let count = Number(env.GIT_CONFIG_COUNT) || 0;
  for (const [key, value] of settings) {
    added[`GIT_CONFIG_KEY_${count}`] = key;
    added[`GIT_CONFIG_VALUE_${count}`] = value;
    added.GIT_CONFIG_COUNT = String(++count);
  }
  return added;
}

/**
 * A company's own CA lies in the system's store, which Deno and Node ignore unless they are told.
 * It holds for this process and its children. Deno reads the variable at its first connection.
 */
export function trustSystemCertificates(): void {
  const defaults = { DENO_TLS_CA_STORE: "mozilla,system", NODE_USE_SYSTEM_CA: "1" };
  for (const [name, value] of Object.entries(defaults)) {
    if (!Deno.env.has(name)) Deno.env.set(name, value);
  }
}

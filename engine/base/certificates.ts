// A company's own CA lies in the system's store, which Deno and Node ignore unless they are told.

/** Variables that say which certificates to trust, and so must reach every child. */
export const CERTIFICATE_VARIABLES =
  "SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH)|DENO_CERT|DENO_TLS_CA_STORE|NODE_EXTRA_CA_CERTS|" +
  "NODE_USE_SYSTEM_CA";

/** For this process and its children. Deno reads the variable at its first connection. */
export function trustSystemCertificates(): void {
  const defaults = { DENO_TLS_CA_STORE: "mozilla,system", NODE_USE_SYSTEM_CA: "1" };
  for (const [name, value] of Object.entries(defaults)) {
    if (!Deno.env.has(name)) Deno.env.set(name, value);
  }
}

import { createHash } from "node:crypto";
import { freePort, scratch } from "../../support/mod.ts";
import { daemon, debian, service, statusOf } from "./daemon.ts";

export const LOGIN = { username: "builder", password: "open:sesame" };
const BCRYPT = "$2b$04$abcdefghijklmnopqrstuu2GbQLdjwBFdH8CcOE866nGziodmvO8K";
const OCI = "application/vnd.oci.image";

export const installRegistry = () => debian({ "docker-registry": "/usr/bin/docker-registry" });

/**
 * A real OCI registry at `address`. With `login` it wants `LOGIN`, which `authFile` holds.
 * `push("name:tag", labels)` stores an image without layers and returns its digest.
 */
export async function startRegistry({ login = false, host = "127.0.0.1" } = {}) {
  await installRegistry();
  return service(async (stack) => {
    const address = `${host}:${freePort()}`;
    const auth = btoa(`${LOGIN.username}:${LOGIN.password}`);
    const folder = stack.use(scratch({
      htpasswd: `${LOGIN.username}:${BCRYPT}\n`,
      "auth.json": JSON.stringify({ auths: { [address]: { auth } } }),
    }));
    folder.write({
      "config.yml": JSON.stringify({
        version: "0.1",
        storage: { filesystem: { rootdirectory: folder.path("data") } },
        http: { addr: address },
        ...login && { auth: { htpasswd: { realm: "test", path: folder.path("htpasswd") } } },
      }),
    });
    await stack.use(daemon(["docker-registry", "serve", "config.yml"], folder.dir))
      .ready(() => statusOf(`http://${address}/v2/`));
    return { address, authFile: folder.path("auth.json"), ...pusher(address, auth) };
  });
}

function pusher(address, auth) {
  async function send(method, path, type = "application/octet-stream", body) {
    const headers = { authorization: `Basic ${auth}`, "content-type": type };
    const response = await fetch(new URL(path, `http://${address}/v2/`), { method, headers, body });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
    return response.headers.get("location");
  }
  const describe = (mediaType, body) => ({
    mediaType,
    size: new Blob([body]).size,
    digest: `sha256:${createHash("sha256").update(body).digest("hex")}`,
  });
  async function putManifest(image, mediaType, fields) {
    const body = JSON.stringify({ schemaVersion: 2, mediaType, ...fields });
    await send("PUT", image.replace(":", "/manifests/"), mediaType, body);
    return describe(mediaType, body);
  }
  async function putImage(image, Labels, architecture) {
    const body = JSON.stringify({ architecture, os: "linux", config: { Labels } });
    const config = describe(`${OCI}.config.v1+json`, body);
    const upload = await send("POST", `${image.split(":")[0]}/blobs/uploads/`);
    await send("PUT", `${upload}&digest=${config.digest}`, undefined, body);
    const manifest = await putManifest(image, `${OCI}.manifest.v1+json`, { config, layers: [] });
    return { ...manifest, platform: { os: "linux", architecture } };
  }
  return {
    push: async (image, labels = {}) => (await putImage(image, labels, "amd64")).digest,
    /** A multi-platform image, from `{architecture: labels}`. */
    async pushIndex(image, platforms) {
      const manifests = [];
      for (const [architecture, labels] of Object.entries(platforms)) {
        manifests.push(await putImage(`${image}-${architecture}`, labels, architecture));
      }
      return (await putManifest(image, `${OCI}.index.v1+json`, { manifests })).digest;
    },
  };
}

// What a registry says about an image: its digest, its labels and its repository's tags.

import { failedTo, UserError } from "../../../../dsl/errors.ts";
import { sha256 } from "../../../base/text/digest.ts";
import { isDigest, parseImage } from "./reference.ts";
import { type RegistryOptions, RegistrySession } from "./session.ts";

export { findAuthFile, portableAuthFile } from "./logins.ts";
export { isInsecure, parseImage } from "./reference.ts";
export type { RegistryOptions };

interface ImageManifest {
  config?: { digest: string };
  manifests?: { digest: string; platform?: { os: string; architecture: string } }[];
}

/** `<registry>/<repository>@sha256:<hex>`. A reference with a digest is returned as it is. */
export async function pinImage(reference: string, options: RegistryOptions): Promise<string> {
  if (parseImage(reference).digest) return reference;
  return await lookUp(reference, options, async (session) => {
    const { registry, repository, tag = "latest" } = session.image;
    // Docker Hub counts a GET against its pull limit, and not a HEAD.
    const head = await session.request(`manifests/${tag}`, "HEAD");
    let digest = head.headers.get("docker-content-digest") ?? "";
    if (!isDigest(digest)) {
      const bytes = await (await session.request(`manifests/${tag}`)).bytes();
      digest = `sha256:${sha256(bytes)}`;
    }
    return `${registry}/${repository}@${digest}`;
  });
}

/** The labels in an image's config. Of a multi-platform image, linux/amd64's if it has one. */
export function imageLabels(
  reference: string,
  options: RegistryOptions,
): Promise<Record<string, string>> {
  return lookUp(reference, options, async (session) => {
    const read = async (path: string) => (await session.request(path)).json();
    const { digest, tag = "latest" } = session.image;
    let manifest: ImageManifest = await read(`manifests/${digest ?? tag}`);
    const linux = manifest.manifests?.filter(({ platform }) => platform?.os === "linux") ?? [];
    const chosen = linux.find(({ platform }) => platform?.architecture === "amd64") ?? linux[0];
    if (chosen) manifest = await read(`manifests/${chosen.digest}`);
    if (!manifest.config) throw new UserError("it is not a Linux container image");
    return (await read(`blobs/${manifest.config.digest}`)).config?.Labels ?? {};
  });
}

export function listTags(repository: string, options: RegistryOptions): Promise<string[]> {
  return lookUp(repository, options, async (session) => {
    const tags: string[] = [];
    for (let query: string | undefined = ""; query !== undefined;) {
      const page: Response = await session.request(`tags/list${query}`);
      tags.push(...(await page.json()).tags ?? []);
      query = page.headers.get("link")?.match(/(\?[^>]*)>;\s*rel="?next/)?.[1];
    }
    return tags;
  });
}

async function lookUp<T>(
  reference: string,
  options: RegistryOptions,
  read: (session: RegistrySession) => Promise<T>,
): Promise<T> {
  const session = new RegistrySession(parseImage(reference), options);
  return await read(session).catch(failedTo(`cannot look up ${reference}`));
}

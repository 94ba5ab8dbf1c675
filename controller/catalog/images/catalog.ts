// The sandbox images that the operator vouches for: every tag of the configured repositories.

import { messageOf } from "../../../dsl/errors.ts";
import type { Findings } from "../../../engine/host/agents/types.ts";
import {
  admitImage,
  type Capabilities,
  parseCapabilityLabel,
} from "../../../engine/remote/cluster/capabilities/mod.ts";
import {
  imageLabels,
  listTags,
  parseImage,
  pinImage,
  type RegistryOptions,
} from "../../../engine/remote/cluster/registry/mod.ts";
import { list } from "../../base/config.ts";
import type { Controller } from "../../base/context.ts";
import type { PackDescription } from "../../base/pack_types.ts";

export interface CatalogImage {
  /** `<registry>/<repository>:<tag>`. */
  image: string;
  /** `<registry>/<repository>@<digest>`. */
  pinned: string;
  /** Null if it has no label, or a malformed one. */
  capabilities: Capabilities | null;
}

export interface Catalog {
  items: CatalogImage[];
  /** Repositories and tags that could not be read. What was last read of them stays in `items`. */
  problems: string[];
}

interface Shelf {
  images: Map<string, CatalogImage[]>;
  catalog?: Promise<Catalog>;
}

const READ_MS = 120_000;
const MAX_PROBLEMS = 5;
const shelves = new WeakMap<Controller["config"], Shelf>();

/** Waits only for the first reading. */
export function currentCatalog(controller: Controller): Promise<Catalog> {
  const shelf = shelves.getOrInsert(controller.config, { images: new Map() });
  return shelf.catalog ??= read(controller, shelf);
}

export function findImage({ items }: Catalog, image: string): CatalogImage | undefined {
  const { registry, repository, tag = "latest", digest } = parseImage(image);
  const wanted = `${registry}/${repository}${digest ? `@${digest}` : `:${tag}`}`;
  return items.find((it) => it.image === wanted || it.pinned === wanted);
}

export async function refreshCatalog(controller: Controller): Promise<void> {
  const shelf = shelves.get(controller.config);
  if (shelf) shelf.catalog = Promise.resolve(await read(controller, shelf));
  else await currentCatalog(controller);
}

async function read({ config: { env }, signal }: Controller, { images }: Shelf): Promise<Catalog> {
  const problems: string[] = [];
  const complain = (error: unknown) => void problems.push(messageOf(error));
  for (const repository of list(env.CONTROLLER_IMAGE_CATALOG_REPOS ?? "")) {
    const options = { env, signal: AbortSignal.any([signal, AbortSignal.timeout(READ_MS)]) };
    const tags = await listTags(repository, options).catch(complain);
    if (!tags) continue;
    const known = images.get(repository) ?? [];
    const found: CatalogImage[] = [];
    // Signing tools keep their records under tags that start with a digest.
    for (const tag of tags.filter((tag) => !tag.startsWith("sha256-")).sort()) {
      const image = await readImage(repository, tag, [...known, ...found], options).catch(complain);
      found.push(...image ? [image] : known.filter((it) => it.image.endsWith(`:${tag}`)));
    }
    images.set(repository, found);
  }
  return { items: [...images.values()].flat(), problems: problems.slice(0, MAX_PROBLEMS) };
}

async function readImage(
  repository: string,
  tag: string,
  known: CatalogImage[],
  options: RegistryOptions,
): Promise<CatalogImage> {
  const pinned = await pinImage(`${repository}:${tag}`, options);
  const same = known.find((it) => it.pinned === pinned);
  const capabilities = same
    ? same.capabilities
    : readCapabilities(await imageLabels(pinned, options));
  return { image: `${pinned.split("@")[0]}:${tag}`, pinned, capabilities };
}

function readCapabilities(labels: Record<string, string>): Capabilities | null {
  try {
    return parseCapabilityLabel(labels) ?? null;
  } catch {
    return null;
  }
}

/** Whether a pack's sandbox image has what the pack needs. `harness` replaces the pack's own. */
export async function imageFindings(
  controller: Controller,
  { agent, pod }: PackDescription,
  harness?: string,
): Promise<Findings> {
  const image = pod?.sandboxImage;
  if (!image || !agent) return { problems: [], warnings: [] };
  const { items, problems } = await currentCatalog(controller);
  if (items.length === 0 && problems.length === 0) {
    return { problems: [], warnings: [`${image} is not checked: the image catalog is empty`] };
  }
  const found = findImage({ items, problems }, image);
  const needs = { ...agent, harness: harness ?? agent.harness };
  const findings = admitImage(image, found?.capabilities ?? undefined, needs);
  if (found || findings.problems.length === 0) return findings;
  const unread = problems.map((problem) => ` (${problem})`).join("");
  const fix = "add its repository to the catalog, or set [agent].allow_unverified_image = true";
  return { problems: [`${image} is not in the image catalog${unread}; ${fix}`], warnings: [] };
}

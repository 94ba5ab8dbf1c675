import { UserError } from "../../../../dsl/errors.ts";
import { isLoopbackHost } from "../../../pack/manifest/endpoint.ts";

export interface ImageReference {
  registry: string;
  repository: string;
  tag?: string;
  digest?: string;
}

export const DOCKER_HUB = "docker.io";

const HOST = /^([a-z\d]([a-z\d.-]*[a-z\d])?|\[[\da-f:]+\])(:\d{1,5})?$/i;
const COMPONENT = /^[a-z\d]+((\.|__?|-+)[a-z\d]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^sha256:[\da-f]{64}$/;

/** Reads `[registry/]repository[:tag][@digest]` as container tools do. */
export function parseImage(text: string): ImageReference {
  const [, name = "", tag, digest] = text.match(/^([^@]+?)(?::([^:/@]*))?(?:@(.*))?$/) ?? [];
  const parts = name.split("/");
  const hasHost = parts.length > 1 && /[.:]|^localhost$/.test(parts[0]);
  const registry = hasHost ? parts.shift()! : DOCKER_HUB;
  if (registry === DOCKER_HUB && parts.length === 1) parts.unshift("library");
  const problem = [
    !(HOST.test(registry) && URL.canParse(`https://${registry}`)) && "its registry is not a host",
    !parts.every((part) => COMPONENT.test(part)) &&
    "a repository holds lowercase letters and digits, separated by . _ - or /",
    tag !== undefined && !TAG.test(tag) && "a tag is 1-128 letters, digits, _ . or -",
    digest !== undefined && !isDigest(digest) && "a digest is sha256: and 64 hex digits",
  ].find(Boolean);
  if (problem) throw new UserError(`${JSON.stringify(text)} is not an image reference: ${problem}`);
  return { registry, repository: parts.join("/"), tag, digest };
}

export function isDigest(text: string): boolean {
  return DIGEST.test(text);
}

/** Plain HTTP is for loopback, and for hosts listed in `CRUCIBLE_INSECURE_REGISTRIES`. */
export function isInsecure(registry: string, env: Record<string, string>): boolean {
  return isLoopbackHost(registry.replace(/:\d+$/, "")) ||
    (env.CRUCIBLE_INSECURE_REGISTRIES ?? "").split(/[\s,]+/).includes(registry);
}

// What a sandbox refused, and the line of the manifest that would allow it.

import { existsSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import type { Env } from "../../base/env.ts";
import type { Blocked } from "../../journal/blocked.ts";
import { endpointText } from "../../pack/manifest/endpoint.ts";
import { isWithin } from "../workspace/files.ts";
import { looksSecret } from "./environment.ts";
import type { Target } from "./hosts.ts";
import { type Mount, mountAt } from "./mount.ts";

const COMPLAINT =
  /no such file|not found|does not exist|cannot (open|find|access|create)|can't (open|cd|create)|ENOENT|read-only file|EROFS|not permitted/i;
const WRITE = /read-only file|EROFS|(cannot|can't) (create|touch)/i;
const PATH =
  /(["'`‘])((?:\/|\.\.\/|\.git\b).*?)(?:\1|['’])|(?<![\w.:/-])((?:\/|\.\.\/)[^\s"'`:,;()]+)/g;
const REFUSED_PORT = /(?:localhost|127\.0\.0\.1)['")]*(?::| port |, port[= ])(\d{2,5})\b/;
const UNRESOLVED = /getaddrinfo (?:ENOTFOUND|EAI_AGAIN) ([a-z\d][a-z\d.-]{0,251}[a-z\d])/i;
/** Under the home folder. Whatever a command says that it needs, nobody is advised to open these. */
const KEYS =
  /^(\.(ssh|aws|azure|gnupg|kube|docker|netrc|git-credentials|pypirc|claude|codex)\b|\.config\/(gh|gcloud|crux)\b|.*credentials)/;
const VARIABLE = /\b[A-Z][A-Z\d]*_[A-Z\d_]+\b/g;
const SCANNED_CHARACTERS = 16 * 1024;

export interface Scene {
  mounts: Mount[];
  cwd: string;
  home: string;
  packDir: string;
  /** What stays closed, whatever the manifest says. */
  sealed: string[];
  /** What nobody is advised to make writable, since the user runs it later. */
  programs: string[];
}

/** `address` is what a listed name resolved to. */
export function blockedHost(target: Target, address?: string): Blocked {
  const name = endpointText(target);
  if (!address) return { what: name, allow: line("hosts", name) };
  const entry = endpointText({ ...target, host: address });
  return { what: `${name}, at the private address ${address}`, allow: line("hosts", entry) };
}

/** The paths that a command complained of, which this machine has and its sandbox did not. */
export function blockedPaths(outputs: string[], scene: Scene): Blocked[] {
  return tailLines(outputs).filter((text) => COMPLAINT.test(text)).flatMap((text) =>
    [...text.matchAll(PATH)].flatMap(([, , quoted, bare]) =>
      blockedPath(resolve(scene.cwd, quoted ?? bare), WRITE.test(text), scene) ?? []
    )
  );
}

/** A sandbox has a loopback of its own, where the user's servers are not. */
export function refusedPorts(outputs: string[]): Blocked[] {
  return tailLines(outputs).filter((text) => /refused|(failed|couldn't) (to )?connect/i.test(text))
    .flatMap((text) => REFUSED_PORT.exec(text)?.[1] ?? []).map((port) => ({
      what: `localhost:${port}, if that server runs outside it`,
      allow: line("hosts", `localhost:${port}`),
    }));
}

/** Where no host is listed, Node is not sent to the proxy, and fails to look the name up. */
export function unresolvedHosts(outputs: string[]): Blocked[] {
  return tailLines(outputs).flatMap((text) => UNRESOLVED.exec(text)?.[1] ?? [])
    .map((host) => blockedHost({ host: host.toLowerCase(), port: 443 }));
}

/** The variables of `host` that a failed command named, and did not get. */
export function withheldVariables(outputs: string[], host: Env, given: Env): Blocked[] {
  const named = new Set(tailLines(outputs).flatMap((text) => text.match(VARIABLE) ?? []));
  return [...named].filter((name) => Object.hasOwn(host, name) && !Object.hasOwn(given, name))
    .map((name) =>
      looksSecret(name)
        ? {
          what: `the variable ${name}, which enters only as a [[secret]] or through [confine].env`,
        }
        : { what: `the variable ${name}`, allow: line("env", name) }
    );
}

function tailLines(outputs: string[]): string[] {
  return outputs.flatMap((text) => text.slice(-SCANNED_CHARACTERS).split("\n"));
}

function blockedPath(path: string, writing: boolean, scene: Scene): Blocked | undefined {
  const { mounts, home, packDir, sealed } = scene;
  const over = mountAt(mounts, path);
  const there = over?.source === over?.path && over && over.access !== "blank";
  if (/^\/(proc|dev)(\/|$)/.test(path) || path.includes("\0")) return undefined;
  if (!writing && (there || !existsSync(path))) return undefined;
  // The sandbox's own home and /tmp are writable, but lack the user's folders.
  if (writing && over?.access === "write" && (there || nearestExisting(path) === over.path)) return;
  // A folder on the way to a mount is there, and so is a file that another stands in for.
  if (!writing && mounts.some((one) => one.access !== "blank" && isWithin(path, one.path))) return;
  const what = `${writing ? "writing" : "reading"} ${path}`;
  const isKey = isWithin(home, path) && KEYS.test(relative(home, path));
  if (isKey || /\/\.git(\/|$)/.test(path) || sealed.some((it) => isWithin(it, path))) {
    return { what };
  }
  if (writing && over && scene.programs.includes(over.path)) return { what };
  const opened = writing ? nearestExisting(path) : path;
  if (isWithin(opened, home) || opened === packDir) return { what };
  const entry = isWithin(packDir, opened)
    ? relative(packDir, opened)
    : isWithin(home, opened)
    ? `~/${relative(home, opened)}`
    : opened;
  return { what, allow: line(writing ? "read_write" : "read_only", entry) };
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

function line(key: string, entry: string): string {
  return `${key} = [${JSON.stringify(entry)}]`;
}

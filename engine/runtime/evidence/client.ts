// Requests to a run's controller, which may be restarting.

import { Buffer } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { filesUnder } from "../../base/files.ts";
import { fetchWithRetry } from "../../base/http/retry.ts";
import { EVIDENCE, type EvidenceKind } from "./protocol.ts";
import { MASKED_DIR } from "../../journal/layout.ts";
import type { Env } from "../../base/env.ts";

const PATIENCE_MS = 10 * 60_000;
const PAUSE_MS = 500;
/** A connection to a controller whose machine has gone neither answers nor fails. */
const ANSWER_MS = 30_000;
const SLOWEST_BYTES_PER_MS = 50;

/** The controller could not be reached, so the same request may succeed later. */
export class Unreachable extends UserError {
  override name = "Unreachable";
}

export class Refused extends UserError {
  override name = "Refused";

  constructor(readonly status: number, said: string) {
    super(`the controller answered ${status}: ${said}`);
  }
}

export async function request(
  url: string,
  token?: string,
  init?: RequestInit,
): Promise<Response> {
  const headers = { ...init?.headers, ...token && { authorization: `Bearer ${token}` } };
  const make = () => new Request(url, { ...init, headers, redirect: "error" });
  const size = init?.body instanceof Blob
    ? init.body.size
    : Buffer.byteLength(init?.body as string | Uint8Array ?? "");
  const timeoutMs = ANSWER_MS + Math.ceil(size / SLOWEST_BYTES_PER_MS);
  const response = await fetchWithRetry(make, { attempts: 1, timeoutMs })
    .catch((error) => Promise.reject(new Unreachable(messageOf(error))));
  if (response.ok) return response;
  const { error = response.statusText } = await response.json().catch(() => ({}));
  const refused = new Refused(response.status, error);
  throw response.status >= 500 || response.status === 429
    ? new Unreachable(refused.message)
    : refused;
}

/** The run's own address at its controller. */
export function runUrl({ CRUCIBLE_CONTROLLER_URL: base, CRUCIBLE_RUN_NAME: run }: Env): string {
  return `${base.replace(/\/+$/, "")}/api/runs/${run}`;
}

/** A request for a path below that. */
export function askController(env: Env, path: string, init?: RequestInit): Promise<Response> {
  return request(runUrl(env) + path, env.CRUCIBLE_POD_TOKEN, init);
}

/** These files as a gzipped tar. */
export async function archiveBody(files: [path: string, bytes: Buffer][]): Promise<RequestInit> {
  const { create, WriteEntry } = await import("tar");
  const mtime = new Date(0);
  const archive = create({ gzip: true }, [
    new WriteEntry({ path: "./", type: "Directory", mode: 0o755, mtime }),
    ...files.map(([path, bytes]) => new WriteEntry({ path, mode: 0o644, mtime }, bytes)),
  ]);
  return {
    headers: { "content-type": "application/gzip" },
    body: await new Response(archive).blob(),
  };
}

/** Tries `work` until the controller answers or time is up. A reply that breaks off counts too. */
export async function patiently<T>(work: () => Promise<T>, patienceMs = PATIENCE_MS): Promise<T> {
  for (const deadline = Date.now() + patienceMs;; await sleep(PAUSE_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Unreachable || error instanceof TypeError)) throw error;
      if (Date.now() >= deadline) throw new Unreachable(error.message);
    }
  }
}

/** A file of the state folder, or its masked copy if it holds a secret. */
export function readShown(stateDir: string, path: string): Buffer {
  const masked = join(stateDir, MASKED_DIR, path);
  return readFileSync(existsSync(masked) ? masked : join(stateDir, path));
}

/** Sends the run's result, its declared files and its commits. */
export async function uploadFolders(
  stateDir: string,
  env: Env,
  { kinds = Object.keys(EVIDENCE) as EvidenceKind[], patienceMs = PATIENCE_MS } = {},
): Promise<void> {
  for (const kind of kinds) {
    const { path, folder } = EVIDENCE[kind];
    const cwd = join(stateDir, path);
    if (!folder || !existsSync(cwd)) continue;
    const shown = (file: string) => readShown(stateDir, join(path, file));
    const init = {
      method: "PUT",
      ...await archiveBody(filesUnder(cwd).map((it) => [it, shown(it)])),
    };
    try {
      const send = async () => (await askController(env, `/evidence/${kind}`, init)).body?.cancel();
      await patiently(send, patienceMs);
    } catch (error) {
      // The run's verdict stands without a folder that is too large, or unknown to an older controller.
      if (!(error instanceof Refused && [404, 413].includes(error.status))) throw error;
    }
  }
}

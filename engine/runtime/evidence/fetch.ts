// A run's evidence, fetched from a controller: a rerun's parent, or a result to adopt.

import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { extract } from "tar";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import type { Processes } from "../../base/process/mod.ts";
import { printable } from "../../base/text/format.ts";
import type { Plumbing } from "../../host/workspace/git/plumbing.ts";
import { openPacked, PACK_FILE } from "../../host/workspace/result/packed.ts";
import { patiently, Refused, request } from "./client.ts";
import { EVIDENCE, type EvidenceKind, RESULT_INDEX, type ResultIndex } from "./protocol.ts";

const DEFAULT_CONTROLLER = "http://127.0.0.1:8870";

/** An entry that is absolute, or would land outside the folder, is an error. */
const STRICT = { strict: true, preserveOwner: false, maxDecompressionRatio: Infinity };

/** Fills `dir` like a state folder. `given` is a run's page, or its URL in the API. */
export async function fetchRun(
  given: string,
  dir: string,
  env: Record<string, string>,
  kinds: EvidenceKind[] = ["run-session", "run-commits", "run-files"],
): Promise<void> {
  const { origin, pathname } = URL.parse(given) ?? {};
  const [, id] = /\/runs\/([^/]+)/.exec(pathname ?? "") ?? [];
  if (!id) throw new UserError(`${given} is not a run's URL, which ends in /runs/<id>`);
  const token = tokenFor(origin!, env);
  rmSync(dir, { recursive: true, force: true });
  for (const kind of kinds) {
    const { path, folder } = EVIDENCE[kind];
    const target = join(dir, path);
    mkdirSync(folder ? target : dirname(target), { recursive: true });
    const download = async () =>
      await (await request(`${origin}/api/runs/${id}/evidence/${kind}`, token)).blob();
    try {
      const input = await patiently(download, env.CRUCIBLE_POD_TOKEN ? undefined : 0);
      if (folder) {
        await extract({ input, cwd: target, ...STRICT });
      } else {
        await Deno.writeFile(target, input.stream().pipeThrough(new DecompressionStream("gzip")));
      }
    } catch (error) {
      const status = error instanceof Refused && error.status;
      if (status === 404 && ["run-files", "run-log"].includes(kind)) continue;
      const hint = status === 401 ? `; set CONTROLLER_URL=${origin} and CONTROLLER_API_TOKEN` : "";
      const problem = `cannot fetch the ${kind} of ${given}: ${messageOf(error)}${hint}`;
      throw new UserError(problem, { cause: error });
    }
  }
}

/** What the run kept, as a repository in `dir`. */
export async function fetchResult(
  url: string,
  dir: string,
  { env, processes }: { env: Record<string, string>; processes: Processes },
): Promise<ResultIndex & Required<Pick<ResultIndex, "range">> & { plumbing: Plumbing }> {
  await fetchRun(url, dir, env, ["run-result"]);
  const read = (name: string) => readFileSync(join(dir, EVIDENCE["run-result"].path, name));
  const index: ResultIndex = JSON.parse(read(RESULT_INDEX).toString());
  const { range, unstored = "" } = index;
  if (!range) throw new UserError(`the run's result was not stored: ${printable(unstored)}`);
  return { ...index, range, plumbing: await openPacked(dir, range, [read(PACK_FILE)], processes) };
}

/** A token goes only to the controller that it was given for. */
function tokenFor(origin: string, env: Record<string, string>): string | undefined {
  const isAt = (url = "") => URL.parse(url)?.origin === origin;
  if (isAt(env.CRUCIBLE_CONTROLLER_URL) && env.CRUCIBLE_POD_TOKEN) return env.CRUCIBLE_POD_TOKEN;
  return isAt(env.CONTROLLER_URL ?? DEFAULT_CONTROLLER) ? env.CONTROLLER_API_TOKEN : undefined;
}

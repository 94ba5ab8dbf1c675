import { UserError } from "../../../dsl/errors.ts";
import type { Kubectl } from "./kubectl.ts";
import { MANAGED_BY } from "./names.ts";
import type { Pod } from "./objects.ts";
import { iterFromLog, parseReport } from "./pod/protocol.ts";

export interface PodRow {
  name: string;
  namespace: string;
  phase: string;
  age: string;
  restarts: number;
  /** The iteration that a loop is in, or ended in. */
  iter: number | null;
}

const UNITS = [["d", 86400], ["h", 3600], ["m", 60]] as const;
const LOGS_AT_ONCE = 8;

export async function listPods(kubectl: Kubectl, namespace?: string): Promise<PodRow[]> {
  const { items } = await kubectl.json<{ items: Pod[] }>([
    "get",
    "pods",
    namespace ? `--namespace=${namespace}` : "--all-namespaces",
    `--selector=${MANAGED_BY}=crucible`,
  ]);
  const rows: PodRow[] = [];
  for (let start = 0; start < items.length; start += LOGS_AT_ONCE) {
    const batch = items.slice(start, start + LOGS_AT_ONCE);
    rows.push(...await Promise.all(batch.map((pod) => describe(kubectl, pod))));
  }
  return rows;
}

export function formatAge(seconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${Math.max(0, Math.floor(seconds / size))}${unit}`;
}

async function describe(kubectl: Kubectl, pod: Pod): Promise<PodRow> {
  const { name, namespace, creationTimestamp } = pod.metadata;
  const { phase = "Unknown", containerStatuses: containers = [] } = pod.status ?? {};
  const report = parseReport(containers[0]?.state?.terminated?.message);
  return {
    name,
    namespace,
    phase: report?.gave_up ? "Failed" : phase,
    age: formatAge((Date.now() - Date.parse(creationTimestamp)) / 1000),
    restarts: containers.reduce((sum, { restartCount }) => sum + restartCount, 0),
    iter: report?.iter ?? await loggedIter(kubectl, pod) ??
      parseReport(containers[0]?.lastState?.terminated?.message)?.iter ?? null,
  };
}

async function loggedIter(
  kubectl: Kubectl,
  { metadata, spec, status }: Pod,
): Promise<number | undefined> {
  const loop = spec.containers.find(({ env }) =>
    env?.some(({ name }) => name === "CRUCIBLE_ITERATIONS")
  );
  if (!loop || status?.phase === "Pending") return undefined;
  const where = [`--namespace=${metadata.namespace}`, `--container=${loop.name}`];
  try {
    return iterFromLog(await kubectl.run(["logs", metadata.name, ...where, "--tail=2000"]));
  } catch (error) {
    // Someone who may list pods but not read their logs still gets the list.
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

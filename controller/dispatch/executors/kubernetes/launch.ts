// Makes a claimed pod. Every step can be repeated, by this controller or the next.

import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration } from "../../../../dsl/duration.ts";
import { messageOf, UserError } from "../../../../dsl/errors.ts";
import {
  imageLabels,
  pinImages,
  type PodBasics,
  toYaml,
} from "../../../../engine/remote/cluster/mod.ts";
import { CONTRACT_VERSION } from "../../../../engine/base/version.ts";
import type { Pod } from "../../../../engine/remote/cluster/objects.ts";
import { currentCatalog, findImage } from "../../../catalog/images/catalog.ts";
import { sql } from "../../../base/store/sql.ts";
import type { Draft, Objects } from "./objects.ts";
import { isRefusal, type Site, troubleWith } from "./site.ts";
import { endPod, inSeconds, noteWait, vouchForPod, type WorkPod } from "./store.ts";

export const CLAIM_SECS = 30;
export const CONTRACT_LABEL = "io.crucible.contract-version";
const RETRY_MS = 3000;

export async function launchPod(site: Site, row: WorkPod, draft: Draft): Promise<void> {
  const { controller } = site;
  try {
    await keepTrying(site, row, draft.render(await pinned(site, draft.spec)));
  } catch (error) {
    if (controller.signal.aborted) {
      // Hands the pod to the next controller at once.
      await renewClaim(site, row, 0);
    } else if (error instanceof UserError) {
      // An earlier try may have made the pod after all, and its heartbeat has come since.
      const isUnmade = await renewClaim(site, row, CLAIM_SECS);
      if (isUnmade) await endPod(controller, row.name, { state: "failed", note: error.message });
    } else throw error;
  } finally {
    // If it was stopped meanwhile, its clean-up may have come before its objects did.
    await controller.db.rows(sql`
      update work_pods set cleanup = 'due', claimed_until = now()
      where name = ${row.name} and ended_at is not null`);
  }
}

async function pinned({ pin, controller }: Site, spec: PodBasics): Promise<PodBasics> {
  if (!pin) return spec;
  const options = { env: controller.config.env, signal: controller.signal };
  // The tag may have moved since the catalog read the image that was admitted.
  const admitted = spec.sandboxImage &&
    findImage(await currentCatalog(controller), spec.sandboxImage);
  const pod = await pinImages(
    admitted ? { ...spec, sandboxImage: admitted.pinned } : spec,
    options,
  );
  const contract = (await imageLabels(pod.image, options))[CONTRACT_LABEL] ?? CONTRACT_VERSION;
  if (contract === CONTRACT_VERSION) return pod;
  throw new UserError(
    `${spec.image} has the contract version ${contract} and this controller has ` +
      `${CONTRACT_VERSION}; set the profile's image.loop to an image of the same release`,
  );
}

async function keepTrying(site: Site, row: WorkPod, objects: Objects): Promise<void> {
  const { controller, profile: { cluster: { start_timeout } } } = site;
  while (await renewClaim(site, row, CLAIM_SECS)) {
    const error = await create(site, objects).then(() => undefined, (error) => error);
    controller.signal.throwIfAborted();
    if (!error) return await markCreated(site, row);
    const trouble = troubleWith(site, error);
    if (isRefusal(error)) throw new UserError(trouble);
    if (Date.now() > Date.parse(row.created_at) + start_timeout * 1000) {
      throw new UserError(`after ${formatDuration(start_timeout)}, ${trouble}`);
    }
    await noteWait(controller, row, trouble);
    await sleep(RETRY_MS, undefined, { signal: controller.signal });
  }
}

/** The pod, which spends money, is made only if the rest were accepted. */
async function create({ kubectl }: Site, { shared, owned, lasting, pod }: Objects): Promise<void> {
  const { name, namespace } = pod.metadata;
  await kubectl.apply([...shared, ...lasting, ...owned]);
  const made = await kubectl.json<Pod>(["create", "--filename=-"], toYaml([pod])).catch((error) => {
    if (!messageOf(error).includes("(AlreadyExists)")) throw error;
    return kubectl.json<Pod>(["get", "pod", name, `--namespace=${namespace}`]);
  });
  const ownerReferences = [{ apiVersion: "v1", kind: "Pod", name, uid: made.metadata.uid }];
  await kubectl.apply(
    owned.map((it) => ({ ...it, metadata: { ...it.metadata, ownerReferences } })),
  );
}

async function renewClaim({ controller }: Site, { name }: WorkPod, secs: number): Promise<boolean> {
  return undefined !== await controller.db.row(sql`
    update work_pods set claimed_until = ${inSeconds(secs)}
    where name = ${name} and state = 'queued' returning name`);
}

async function markCreated({ controller, profile }: Site, { name }: WorkPod): Promise<void> {
  await vouchForPod(controller.db, name, profile.cluster.outage_timeout);
  controller.changes.notify("pods");
}

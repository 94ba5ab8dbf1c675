// The clusters that the controller's settings name. Reading them contacts none.

import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { LABEL, LABEL_RULE } from "../../../../engine/remote/cluster/names.ts";
import { loadProfile, type Profile } from "../../../../engine/remote/cluster/profile.ts";
import { type Config, flag, oneOf, settingsReader } from "../../../base/config.ts";

const HUB = "hub";
const LOCAL = "local";

export interface Cluster {
  name: string;
  /** The hub has none: it is whatever kubectl reaches by itself. */
  kubeconfig?: string;
  profile: Profile;
  /** Where its pods reach the controller. */
  controllerUrl: string;
  /** Whether image tags are replaced by digests. */
  pin: boolean;
}

export interface Targets {
  clusters: Cluster[];
  /** Every dispatch target, the default first. */
  names: string[];
}

type Place = Pick<Cluster, "name" | "kubeconfig"> & { profileFile: string };

export async function readTargets(config: Config): Promise<Targets> {
  const read = settingsReader(config.env);
  const hubProfile = read("DEPLOY_PROFILE", "", String);
  const places = [
    ...hubProfile ? [{ name: HUB, profileFile: hubProfile }] : [],
    ...read("CLUSTERS_DIR", "", (dir) => dir ? spokesIn(resolve(dir), hubProfile) : []),
  ];
  const pin = !read("RENDER_NO_PIN", "false", flag);
  const clusters: Cluster[] = [];
  for (const place of places) clusters.push({ ...await readCluster(config, place), pin });

  const usual = clusters.length > 0 ? "pod" : LOCAL;
  const executor = read("PLAYBOOK_EXECUTOR", usual, oneOf(["pod", LOCAL]));
  // A local run has the controller's own cluster login, so beside clusters it must be asked for.
  const names = [...executor === LOCAL ? [LOCAL] : [], ...clusters.map(({ name }) => name)];
  if (names.length === 0) {
    throw new UserError(
      "CONTROLLER_PLAYBOOK_EXECUTOR is pod, which needs CONTROLLER_DEPLOY_PROFILE or CONTROLLER_CLUSTERS_DIR",
    );
  }
  const first = read("DISPATCH_CLUSTER", names[0], oneOf(names));
  return { clusters, names: [...new Set([first, ...names])] };
}

function spokesIn(dir: string, hubProfile: string): Place[] {
  // A mounted Secret is a folder of links, beside folders of its own that start with a dot.
  const names = readdirSync(dir).sort()
    .filter((name) => !name.startsWith(".") && statSync(join(dir, name)).isDirectory());
  if (names.length === 0) throw new UserError(`${dir} holds no <name>/kubeconfig`);
  return names.map((name) => {
    const [kubeconfig, own] = ["kubeconfig", "profile.toml"].map((file) => join(dir, name, file));
    if (!LABEL.test(name)) throw new UserError(`a cluster's name ${LABEL_RULE}, not "${name}"`);
    if ([HUB, LOCAL].includes(name)) throw new UserError(`a cluster cannot be named "${name}"`);
    if (!existsSync(kubeconfig)) throw new UserError(`${kubeconfig} is missing`);
    if (existsSync(own)) return { name, kubeconfig, profileFile: own };
    if (hubProfile) return { name, kubeconfig, profileFile: hubProfile };
    throw new UserError(`${own} is missing, and CONTROLLER_DEPLOY_PROFILE names none in its place`);
  });
}

async function readCluster(
  { env, publicUrl }: Config,
  { name, kubeconfig, profileFile }: Place,
): Promise<Omit<Cluster, "pin">> {
  const profile = await loadProfile(profileFile);
  const { cluster } = profile;
  const controllerUrl = (cluster.ingest_url ?? publicUrl)?.replace(/\/+$/, "");
  if (!controllerUrl || !URL.canParse(controllerUrl)) {
    throw new UserError(
      `pods on "${name}" need the controller's URL: set cluster.ingest_url in ${profileFile}, ` +
        "or CONTROLLER_PUBLIC_URL",
    );
  }
  cluster.ingest_url = controllerUrl;
  if (name === HUB) {
    const read = settingsReader(env);
    cluster.loop_namespace = read("POD_NAMESPACE", cluster.loop_namespace, label);
  }
  return { name, kubeconfig, profile, controllerUrl };
}

function label(text: string): string {
  if (LABEL.test(text)) return text;
  throw new UserError(`"${text}" ${LABEL_RULE}`);
}

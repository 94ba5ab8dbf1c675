// A deploy profile describes one cluster. It names Secrets and never holds their values.

import * as z from "zod/mini";
import { failedTo } from "../../../dsl/errors.ts";
import { decodeText } from "../../../dsl/workflow/pack_files.ts";
import { parseTomlWith } from "../../pack/manifest/mod.ts";
import {
  count,
  duration,
  flag,
  list,
  map,
  matching,
  optional,
  preset,
  required,
  section,
  string,
  text,
  variable,
} from "../../pack/manifest/schema/fields.ts";
import { LABEL, LABEL_RULE, NAME, NAME_RULE } from "./names.ts";

const label = matching(LABEL, LABEL_RULE);
const name = matching(NAME, NAME_RULE);
const quantity = matching(
  /^\d+(\.\d+)?([mkMGTPE]|[KMGTPE]i)?$/,
  'must be a quantity such as "500m", "2" or "6Gi"',
);
const ACCESS_MODES = ["ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany"] as const;

/** Keys that other implementations' profiles have. They load, and draw a warning. */
const IGNORED_TABLES = ["measure", "clusters", "kueue", "buildit", "git", "controller"];
const IGNORED_CLUSTER_KEYS = [
  "aws_role_arn",
  "aws_sandbox_role_arn",
  "host_aliases",
  "gpu_sandbox",
  "sandbox_namespace",
  "sandbox_service_account",
  "buildah_capabilities",
];
const ignored = (keys: string[]): Record<never, never> =>
  Object.fromEntries(keys.map((key) => [key, z.optional(z.unknown())]));

const claim = z.strictObject({
  size: preset("The claim's size.", quantity, "1Gi"),
  storage_class: optional("Its storage class, if not the default.", string),
  access_modes: preset("Its access modes.", z.array(z.enum(ACCESS_MODES)), ["ReadWriteOnce"]),
  labels: map("Its labels.", string),
  annotations: map("Its annotations.", string),
});

const profileSchema = z.strictObject({
  cluster: z.strictObject({
    loop_namespace: required("Where pods run.", label),
    service_account: required("The pods' service account.", name),
    rig_namespace: optional("Where the system under test runs.", label),
    run_as_user: preset("The user and group that pods run as.", count, 1000),
    user_namespaces: flag("Whether the nodes can give a pod its own user namespace.", true),
    supervisor_image: optional("OpenShell's supervisor image.", text),
    sandbox_driver: preset(
      "Where OpenShell sandboxes run.",
      z.enum(["podman", "kubernetes"]),
      "podman",
    ),
    kubeconfig_configmap: optional("A ConfigMap with the key `kubeconfig`.", name),
    ingest_url: optional(
      "The controller's URL as pods see it.",
      matching(/^https?:\/\/[^\s@]+$/, "must be an http or https URL without a login"),
    ),
    state_pvc: optional("A claim's name, or a claim to create.", z.union([name, claim])),
    results_bucket: optional(
      "Where loops publish.",
      matching(/^s3:\/\/\w/, "must start with s3://"),
    ),
    avoid_nodes: list("Host names of nodes to stay off.", text),
    start_timeout: preset("How long a controller lets a pod fail to start.", duration, "10m"),
    outage_timeout: preset("How long it waits for news of a pod.", duration, "10m"),
    ...ignored(IGNORED_CLUSTER_KEYS),
  }),
  image: z.strictObject({
    loop: required("An image with `crucible` on its PATH.", text),
    pull_secret: optional("Its pull Secret.", name),
    domains_root: preset(
      "The folder that holds packs.",
      matching(/^\/[^:]+$/, "must be an absolute path"),
      "/opt/crucible/domains",
    ),
  }),
  resources: section("The pod's size.", {
    cpu_request: preset("CPU reserved.", quantity, "2"),
    mem_request: preset("Memory reserved.", quantity, "6Gi"),
    cpu_limit: preset("Most CPU.", quantity, "8"),
    mem_limit: preset("Most memory.", quantity, "16Gi"),
  }),
  secrets: section("Registry logins.", {
    pull_authfile: optional("A Secret with the key `auth.json`.", name),
    push_authfile: optional("A Secret with the key `.dockerconfigjson`.", name),
  }),
  env: map("Variables. Kubernetes expands `$(NAME)` in them.", string, variable),
  secret_env: list(
    "Variables whose values are in Secrets.",
    z.strictObject({ name: variable, secret: name, key: text }),
  ),
  ...ignored(IGNORED_TABLES),
});

export type Profile = z.output<typeof profileSchema>;

export function parseProfile(file: string, toml: string): Profile {
  return parseTomlWith(profileSchema, file, toml);
}

export async function loadProfile(path: string): Promise<Profile> {
  const bytes = await Deno.readFile(path).catch(failedTo(`cannot read the profile ${path}`));
  return parseProfile(path, decodeText(bytes, path));
}

export function profileWarnings(profile: Profile): string[] {
  const { cluster } = profile;
  const warnings = [
    ...IGNORED_TABLES.filter((key) => key in profile).map((key) => `[${key}]`),
    ...IGNORED_CLUSTER_KEYS.filter((key) => key in cluster).map((key) => `cluster.${key}`),
  ].map((key) => `the profile's ${key} is not supported and has no effect`);
  if (cluster.rig_namespace === cluster.loop_namespace) {
    warnings.push(
      "cluster.rig_namespace is also loop_namespace, so the pod can read every Secret beside it",
    );
  }
  return warnings;
}

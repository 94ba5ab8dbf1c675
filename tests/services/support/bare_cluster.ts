// A real API server with the rights that deploy/ gives the controller. It has no nodes.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { ROOT, until } from "../../support/mod.ts";
import { startKubernetes } from "./kubernetes.ts";

export const RUNS = "--namespace=crucible-runs";

export async function deployedCluster() {
  const cluster = await startKubernetes();
  await cluster.kubectl("apply", `--kustomize=${join(ROOT, "deploy")}`, "--warnings-as-errors");
  const token = await cluster.kubectl("create", "token", "crucible", "--namespace=crucible");
  const all = async (kinds) => (await cluster.get(kinds, RUNS)).items;
  const named = async (kinds, { id }) =>
    (await all(kinds)).filter(({ metadata }) => metadata.name.includes(id));
  return {
    ...{ ...cluster, token, all, named },
    podOf: (run) => until(async () => (await named("pods", run))[0], { what: "the pod" }),
    async envOf(run) {
      const [{ data }] = await named("secrets", run);
      const decode = ([name, value]) => [name, Buffer.from(value, "base64").toString()];
      return Object.fromEntries(Object.entries(data).map(decode));
    },
    setStatus: ({ id }, status) =>
      cluster.kubectl(
        ...["patch", `pod/crucible-${id}`, RUNS, "--subresource=status", "--type=merge"],
        `--patch=${JSON.stringify({ status })}`,
      ),
  };
}

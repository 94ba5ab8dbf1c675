// The controller in a pod of a real node, from deploy/ and an overlay like an operator's.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { profileToml } from "../../engine/remote/cluster/support.ts";
import { ADMIN_TOKEN, client } from "../../support/controller.ts";
import { ROOT, scratch, until } from "../../support/mod.ts";
import { service } from "./daemon.ts";
import { NODE_IP } from "./kubelet.ts";
import { startRelay } from "./relay.ts";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const SMALL = { cpu_request: "10m", mem_request: "64Mi" };

/**
 * `clusters` is `{name: {image, cluster, resources}}`: more targets on the same node, each with a
 * profile of its own. The node has no service routing, so a relay stands in for the Service.
 */
export function deployController(node, { image, clusters, env = {} }) {
  return service(async (stack) => {
    const relay = stack.use(await startRelay(NODE_IP));
    const url = `http://${relay.address}`;
    const profile = ({ cluster = "", resources, ...rest } = {}) =>
      profileToml({
        ...{ image, namespace: "crucible-runs", ...rest },
        cluster: `ingest_url = "${url}"\n${cluster}`,
        rest: `[resources]\n${lines({ ...SMALL, ...resources }, JSON.stringify)}`,
      });
    const folder = stack.use(scratch({ "kustomization.yaml": overlay(image, clusters) }));
    cpSync(join(ROOT, "deploy"), folder.path("deploy"), { recursive: true });
    const api = new URL(node.url);
    folder.write({
      "deploy/profile.toml": profile(),
      ...Object.fromEntries(Object.entries(clusters).map(([name, it]) => [name, profile(it)])),
      kubeconfig: JSON.stringify({
        clusters: [{
          name: "own",
          cluster: { server: node.url, "certificate-authority": `${ACCOUNT}/ca.crt` },
        }],
        users: [{ name: "own", user: { tokenFile: `${ACCOUNT}/token` } }],
        contexts: [{ name: "own", context: { cluster: "own", user: "own" } }],
        "current-context": "own",
      }),
      settings: lines({
        CONTROLLER_SECRETS_KEY: randomBytes(32).toString("base64"),
        CONTROLLER_API_TOKEN: ADMIN_TOKEN,
        CONTROLLER_CLUSTERS_DIR: "/etc/crucible/clusters",
        CONTROLLER_MAX_CONCURRENT_RUNS: "4",
        // The registry is on the node's loopback, which only the kubelet reaches.
        CONTROLLER_RENDER_NO_PIN: "true",
        KUBERNETES_SERVICE_HOST: api.hostname,
        KUBERNETES_SERVICE_PORT: api.port,
        ...env,
      }),
    });
    await node.volume("data");
    await node.kubectl("apply", `--kustomize=${folder.dir}`, "--warnings-as-errors");

    const inside = (...args) => node.kubectl("--namespace=crucible", ...args);
    const log = () => inside("logs", "deployment/crucible");
    async function ready() {
      await inside("rollout", "status", "deployment/crucible", "--timeout=300s").catch(async () =>
        assert.fail(await inside("describe", "pods") + await log())
      );
      const { items } = await node.get("endpointslices", "--namespace=crucible");
      const [{ port }] = items[0].ports ?? [{}];
      const live = items[0].endpoints?.find(({ conditions }) => conditions.ready);
      return live && (relay.target = { host: live.addresses[0], port });
    }
    await until(ready, { timeoutMs: 360_000 });
    return {
      ...{ url, log, inside },
      admin: client(url, { authorization: `Bearer ${ADMIN_TOKEN}` }),
      async replace() {
        const { host } = relay.target;
        await inside("delete", "pods", "--all");
        await until(async () => (await ready())?.host !== host && relay.target.host !== host);
      },
    };
  });
}

function lines(values, quote = String) {
  return Object.entries(values).map(([name, value]) => `${name}=${quote(value)}\n`).join("");
}

function overlay(image, clusters) {
  const names = Object.keys(clusters);
  const items = names.flatMap((name) => [
    { key: "kubeconfig", path: `${name}/kubeconfig` },
    { key: name, path: `${name}/profile.toml` },
  ]);
  const add = (path, value) => ({ op: "add", path: `/spec/template/spec/${path}`, value });
  return JSON.stringify({
    resources: ["deploy"],
    generatorOptions: { disableNameSuffixHash: true },
    secretGenerator: [
      { name: "crucible", namespace: "crucible", envs: ["settings"] },
      { name: "clusters", namespace: "crucible", files: ["kubeconfig", ...names] },
    ],
    patches: [{
      target: { kind: "Deployment" },
      patch: JSON.stringify([
        add("containers/0/image", image),
        add("containers/0/volumeMounts/-", {
          name: "clusters",
          mountPath: "/etc/crucible/clusters",
        }),
        add("volumes/-", { name: "clusters", secret: { secretName: "clusters", items } }),
      ]),
    }],
  });
}

// Real pods. The kubelet takes anonymous requests, so it and the test that uses it run in
// namespaces of their own: `podsTest` runs its file a second time, in there.

import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, scratch, until } from "../../support/mod.ts";
import { daemon, debian, service } from "./daemon.ts";
import { imageMaker, installBuildah } from "./images.ts";
import { conda } from "./install.ts";
import { installKubernetes, startKubernetes } from "./kubernetes.ts";
import { installRegistry, startRegistry } from "./registry.ts";

/** The address at which pods reach servers that the test starts. */
export const NODE_IP = "10.88.0.1";

const INSIDE = Deno.env.get("CRUCIBLE_TEST_NODE");
const HIERARCHIES = ["cpu", "cpuacct", "cpuset", "memory", "devices", "freezer", "blkio", "pids"];

/**
 * Declares a file's one test, `body(t, node)`, where `node` is a `startKubernetes` cluster with a
 * node, a `registry` and `images`. There is no network beyond it, no cluster DNS and no service
 * routing, so whatever else the test needs is installed by `install`, which runs outside.
 */
export function podsTest(meta, name, body, { install } = {}) {
  if (INSIDE) {
    return Deno.test(name, async (t) => {
      await using node = await startNode();
      await body(t, node);
    });
  }
  const reason = whyNoPods();
  Deno.test(
    reason ? `${name} (skipped: ${reason})` : name,
    { ignore: Boolean(reason) },
    async () => {
      await Promise.all([installNode(), installKubernetes(), installRegistry(), installBuildah()]);
      await install?.();
      await using folder = scratch();
      const test = [Deno.execPath(), "test", "-A", "--no-check", "--cached-only", meta.filename];
      const { code } = await new Deno.Command("bash", {
        args: [join(import.meta.dirname, "enter_node.sh"), folder.dir, ...test],
        cwd: ROOT,
        env: { CRUCIBLE_TEST_NODE: folder.dir },
        stdin: "null",
      }).spawn().status;
      assert.equal(code, 0, "the test failed inside the node's namespaces; its output is above");
    },
  );
}

function whyNoPods() {
  if (Deno.build.os !== "linux" || Deno.uid() !== 0) return "pods need root on Linux";
  const own = Deno.readTextFileSync("/proc/self/cgroup");
  const missing = HIERARCHIES.find((name) => !own.includes(`:${name}:`));
  if (missing) return `no separate cgroup v1 hierarchy for ${missing}`;
  const probe =
    "test -w /sys/fs/cgroup/pids && unshare --net --mount --pid --cgroup --fork --mount-proc true";
  const { success } = new Deno.Command("sh", { args: ["-c", probe] }).outputSync();
  return success ? undefined : "cgroups or namespaces cannot be made here";
}

async function installNode() {
  await debian({
    containerd: "/usr/bin/containerd",
    runc: "/usr/sbin/runc",
    "containernetworking-plugins": "/usr/lib/cni/bridge",
    iproute2: "/bin/ip",
  });
  return conda("kubernetes-node=1.34.3");
}

function startNode() {
  return service(async (stack) => {
    const bin = await installNode();
    const cluster = stack.use(
      await startKubernetes({ controllers: true, scheduler: true, host: NODE_IP }),
    );
    const registry = stack.use(await startRegistry());
    const images = imageMaker(join(INSIDE, "images"), registry.address);
    const dir = await runtimeConfig(await images.busybox());
    await stack.use(daemon(["containerd", "-c", "containerd.toml"], dir))
      .ready(() => Deno.stat("/run/containerd/containerd.sock"));
    await stack.use(daemon([
      join(bin, "kubelet"),
      `--kubeconfig=${cluster.kubeconfig}`,
      `--address=${NODE_IP}`,
      `--node-ip=${NODE_IP}`,
      "--read-only-port=0",
      "--protect-kernel-defaults",
      "--make-iptables-util-chains=false",
      "--oom-score-adj=0",
      "--resolv-conf=",
      `--volume-plugin-dir=${dir}/plugins`,
      "--eviction-hard=nodefs.available<1%",
      // The disk is the host's, and how full it is must not cost the test its images.
      "--image-gc-high-threshold=100",
    ], dir)).ready(async () => {
      const { spec, status } = await cluster.get("node/node1");
      return !spec.taints &&
        status.conditions.some((it) => it.type === "Ready" && it.status === "True");
    });
    return { ...cluster, registry, images, ...podHelpers(cluster) };
  });
}

async function runtimeConfig(pauseImage) {
  await Deno.mkdir(join(INSIDE, "cni"));
  const ipam = { type: "host-local", subnet: "10.88.0.0/24" };
  const network = { cniVersion: "1.0.0", name: "test", type: "bridge", isGateway: true, ipam };
  await Deno.writeTextFile(join(INSIDE, "cni/test.conf"), JSON.stringify(network));
  await Deno.writeTextFile(
    join(INSIDE, "containerd.toml"),
    `version = 2
root = '${INSIDE}/containerd'
disabled_plugins = ['io.containerd.internal.v1.opt', 'io.containerd.snapshotter.v1.aufs']
[plugins.'io.containerd.grpc.v1.cri']
sandbox_image = '${pauseImage}'
restrict_oom_score_adj = true
cni = { bin_dir = '/usr/lib/cni', conf_dir = '${INSIDE}/cni' }
`,
  );
  return INSIDE;
}

function podHelpers({ kubectl, get, apply }) {
  const logs = (name, namespace) =>
    kubectl("logs", name, "-n", namespace, "--all-containers").catch(String);
  return {
    logs,
    /** Waits for a pod to end, and returns it with its `log`. */
    async ended(name, namespace = "default") {
      const pod = await until(async () => {
        const pod = await get("pod", name, "-n", namespace);
        if (["Succeeded", "Failed"].includes(pod.status.phase)) return pod;
        await new Promise((resolve) => setTimeout(resolve, 750));
      }, { what: `the pod ${name}`, timeoutMs: 300_000 }).catch(async (error) => {
        const described = await kubectl("describe", "pod", name, "-n", namespace);
        throw new Error(`${error.message}\n${described}\n${await logs(name, namespace)}`);
      });
      return { ...pod, log: await logs(name, namespace) };
    },
    /** Evicts a pod as `kubectl drain` does. */
    async evict(name, namespace) {
      const file = join(INSIDE, "eviction.json");
      const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
      await Deno.writeTextFile(file, JSON.stringify(eviction));
      const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
      await kubectl("create", `--raw=${path}`, `--filename=${file}`);
    },
    /** Offers one volume to claims without a storage class, and returns its folder. */
    async volume(name) {
      const path = join(INSIDE, `volume-${name}`);
      await Deno.mkdir(path);
      const thisNode = { key: "kubernetes.io/hostname", operator: "In", values: ["node1"] };
      await apply({
        apiVersion: "v1",
        kind: "PersistentVolume",
        metadata: { name },
        spec: {
          capacity: { storage: "10Gi" },
          accessModes: ["ReadWriteOnce"],
          local: { path },
          nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [thisNode] }] } },
        },
      });
      return path;
    },
  };
}

import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { BASE_ENV, freePort, scratch } from "../../support/mod.ts";
import { daemon, service } from "./daemon.ts";
import { conda, sh } from "./install.ts";

export async function installKubernetes() {
  return {
    server: await conda("kubernetes-server=1.34.3", "etcd=3.4.16"),
    client: await conda("kubernetes-client=1.34.3"),
  };
}

/**
 * A real API server with RBAC, and no node: pods stay Pending. `env` points Crucible at it as an
 * administrator. `controllers` adds the controller manager, which makes default service accounts,
 * fills the `edit` role and collects garbage.
 */
export async function startKubernetes(
  { controllers = false, scheduler = false, host = "127.0.0.1" } = {},
) {
  const bin = await installKubernetes();
  return service(async (stack) => {
    const [port, etcdPort, peerPort] = [freePort(), freePort(), freePort()];
    const url = `https://${host}:${port}`;
    const folder = stack.use(
      scratch({ tokens: "admin-token,admin,1,system:masters\n", "sa.key": signingKey() }),
    );
    const ca = folder.path("certs/apiserver.crt");
    const kubeconfig = folder.path("kubeconfig");
    folder.write({ kubeconfig: kubeconfigFor(url, ca) });
    const start = (program, ...args) =>
      stack.use(daemon([join(bin.server, program), ...args], folder.dir));
    const env = {
      PATH: `${bin.client}:${BASE_ENV.PATH}`,
      KUBECONFIG: kubeconfig,
      KUBECACHEDIR: folder.path("cache"),
    };
    const kubectl = (...args) => sh([join(bin.client, "kubectl"), ...args], { env });

    const etcdUrl = `http://127.0.0.1:${etcdPort}`;
    await start(
      "etcd",
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
      "--unsafe-no-fsync",
    ).ready(async () => (await (await fetch(`${etcdUrl}/health`)).json()).health === "true");
    await start(
      "kube-apiserver",
      `--etcd-servers=${etcdUrl}`,
      `--secure-port=${port}`,
      "--cert-dir=certs",
      `--bind-address=${host}`,
      `--advertise-address=${host}`,
      "--endpoint-reconciler-type=none",
      "--token-auth-file=tokens",
      "--authorization-mode=RBAC",
      "--allow-privileged",
      `--service-account-issuer=${url}`,
      "--service-account-key-file=sa.key",
      "--service-account-signing-key-file=sa.key",
      "--kubelet-preferred-address-types=InternalIP",
    ).ready(() => kubectl("get", "--raw=/readyz").then(() => kubectl("get", "namespace/default")));

    const component = (program, ...args) =>
      start(
        program,
        `--kubeconfig=${kubeconfig}`,
        "--leader-elect=false",
        "--secure-port=0",
        ...args,
      );
    if (scheduler) component("kube-scheduler");
    if (controllers) {
      await component(
        "kube-controller-manager",
        `--root-ca-file=${ca}`,
        `--flex-volume-plugin-dir=${folder.path("plugins")}`,
      ).ready(() => kubectl("get", "serviceaccount/default"));
    }
    return {
      url,
      ca,
      kubeconfig,
      env,
      /** Runs kubectl and returns its output. */
      kubectl,
      get: async (...args) => JSON.parse(await kubectl("get", ...args, "--output=json")),
      /** Applies an object, or YAML text. */
      apply(objects, ...args) {
        const name = `${crypto.randomUUID()}.yaml`;
        folder.write({ [name]: typeof objects === "string" ? objects : JSON.stringify(objects) });
        return kubectl("apply", `--filename=${folder.path(name)}`, ...args);
      },
    };
  });
}

function signingKey() {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "sec1", format: "pem" });
}

export function kubeconfigFor(server, ca, token = "admin-token") {
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster: { server, "certificate-authority": ca } }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    "current-context": "test",
  });
}

import { UserError } from "../../../dsl/errors.ts";
import { describeExit, Processes } from "../../base/process/mod.ts";
import { RUN_LABEL } from "./names.ts";
import { type KubeObject, toYaml } from "./objects.ts";

export interface KubectlOptions {
  env: Record<string, string>;
  /** In place of `KUBECONFIG`, and of its current context. */
  kubeconfig?: string;
  context?: string;
  /** Of each call. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

const TIMEOUT_MS = 120_000;

/** One cluster, reached through `kubectl` and so with every kind of login that it supports. */
export class Kubectl {
  constructor(private readonly options: KubectlOptions) {}

  /** All of its output. */
  async run(args: string[], stdin?: string): Promise<string> {
    const lines: string[] = [];
    await this.follow(args, (line) => lines.push(line), stdin);
    return lines.join("\n");
  }

  async follow(args: string[], onLine: (line: string) => void, stdin?: string): Promise<void> {
    const { env, kubeconfig, context, timeoutMs = TIMEOUT_MS, signal } = this.options;
    const argv = ["kubectl", ...context ? [`--context=${context}`] : [], ...args];
    const exit = await new Processes({ env }).run(argv, {
      cwd: ".",
      env: kubeconfig ? { KUBECONFIG: kubeconfig } : {},
      stdin,
      onLine: (line, stream) => stream === "stdout" && onLine(line),
      timeoutMs,
      signal,
    });
    if (exit.code === 0) return;
    // Client libraries log each failed try before kubectl says what went wrong.
    const said = exit.stderr.replace(/^[EWI]\d{4} .*\n/gm, "").trim();
    const reason = exit.ending === "exited" && said ? said : describeExit(exit);
    throw new UserError(`kubectl ${args[0]}: ${reason}`);
  }

  async json<T>(args: string[], stdin?: string): Promise<T> {
    return JSON.parse(await this.run([...args, "--output=json"], stdin));
  }

  async apply(objects: KubeObject[]): Promise<string> {
    // A client-side apply copies each object into a 256 KiB annotation, which a pack overflows. A
    // server-side one reads JSON as YAML, which garbles control characters in a pod's arguments.
    const onServer = objects.every(({ kind }) => kind !== "Pod");
    const mode = onServer ? ["--server-side", "--field-manager=crucible"] : [];
    return await this.run(["apply", ...mode, "--filename=-"], toYaml(objects));
  }
}

/** Applies a run's objects. The pod, which spends money, starts only if the rest were accepted. */
export async function applyRun(kubectl: Kubectl, objects: KubeObject[]): Promise<string> {
  const pod = objects.at(-1)!;
  const { namespace, labels = {} } = pod.metadata;
  try {
    return `${await kubectl.apply(objects.slice(0, -1))}\n${await kubectl.apply([pod])}`;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const missing = error.message.match(/namespaces "([^"]+)" not found/)?.[1];
    if (missing) {
      throw new UserError(
        `the namespace ${missing} does not exist; create it: kubectl create namespace ${missing}`,
      );
    }
    if (!/pod updates may not|immutable` is set/.test(error.message)) throw error;
    throw new UserError(
      `the run "${labels[RUN_LABEL]}" is already on the cluster, with another pack or other ` +
        "settings. Give this one its own --name, or delete that one: " +
        `kubectl delete pod,configmap -n ${namespace} -l ${RUN_LABEL}=${labels[RUN_LABEL]}`,
    );
  }
}

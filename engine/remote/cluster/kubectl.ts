import { UserError } from "../../../dsl/errors.ts";
import { describeExit, Processes } from "../../base/process/mod.ts";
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

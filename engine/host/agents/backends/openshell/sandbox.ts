// One OpenShell sandbox, and every `openshell` command that Crucible runs.

import { existsSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../../../dsl/errors.ts";
import { describeExit, type Exit, type RunOptions } from "../../../../base/process/mod.ts";
import { option } from "../../harnesses/support.ts";
import type { AgentContext } from "../../types.ts";
import type { Job } from "../types.ts";

/** What the image looks like from inside. */
export interface Survey {
  workdir: string;
  home: string;
  root: boolean;
}

/** OpenShell runs each command through bash, and moves files with tar. */
const NEEDED = ["/bin/bash", "tar"];
const PROVISION_SECS = 300;
const COMMAND_TIMEOUT_MS = 30 * 60_000;

/** A file here names a sandbox that exists, so that the next run can delete it after a crash. */
const ledger = ({ stateDir }: AgentContext) => join(stateDir, "agent-state", "sandboxes");

function openshell(context: AgentContext, args: string[], options: Partial<RunOptions> = {}) {
  return context.processes.run(["openshell", ...args], {
    cwd: tmpdir(),
    timeoutMs: COMMAND_TIMEOUT_MS,
    ...options,
  });
}

async function deleteSandbox(context: AgentContext, name: string): Promise<Exit | undefined> {
  const exit = await openshell(context, ["sandbox", "delete", name], { timeoutMs: 120_000 });
  if (exit.code !== 0 && !/not found/i.test(exit.stderr)) return exit;
  Deno.removeSync(join(ledger(context), name));
}

export async function deleteLeftovers(context: AgentContext): Promise<void> {
  if (!existsSync(ledger(context))) return;
  for (const name of readdirSync(ledger(context))) await deleteSandbox(context, name);
}

export class Sandbox implements AsyncDisposable {
  /** OpenShell allows 19 characters. */
  readonly name = `ci-${crypto.randomUUID().slice(-12)}`;

  constructor(private readonly context: AgentContext, private readonly job: Job) {
    Deno.mkdirSync(ledger(context), { recursive: true, mode: 0o700 });
    Deno.writeTextFileSync(join(ledger(context), this.name), "");
  }

  async create(image: string, policyFile: string): Promise<void> {
    const { gpus, cpu, memory } = this.context.manifest.agent.resources ?? {};
    const secs = Number(this.context.env.OPENSHELL_PROVISION_TIMEOUT) || PROVISION_SECS;
    const deadline = Date.now() + secs * 1000;
    await this.#must("create", [
      ...["--name", this.name, "--from", image, "--detach", "--policy", policyFile],
      ...["--label", "app=crucible", ...option("--cpu", cpu), ...option("--memory", memory)],
      ...option("--gpu", gpus ? String(gpus) : undefined),
    ]);
    while (true) {
      const status = await this.#must("get", [this.name, "-o", "json"]);
      const phase = /"phase"\s*:\s*"(\w+)"/.exec(status)?.[1] ?? "unknown";
      if (/(^|_)ready$/i.test(phase)) return;
      if (/error|failed/i.test(phase) || Date.now() > deadline) {
        throw new Error(`the sandbox of ${image} did not become ready: its phase is ${phase}`);
      }
      await sleep(500, undefined, { signal: this.job.supervision.signal });
    }
  }

  async survey(program: string): Promise<Survey> {
    const needed = [program, ...NEEDED];
    const script =
      'pwd; echo "$HOME"; id -u; for p; do command -v "$p" >/dev/null || echo "$p"; done';
    const lines = await this.#must("exec", this.#inside(["sh", "-c", script, "sh", ...needed]));
    const [workdir, home, uid, ...rest] = lines.split(/\r?\n/);
    const missing = rest.filter(Boolean).join(" or ");
    if (missing) throw new UserError(`the sandbox image has no ${missing} on its PATH`);
    return { workdir, home: home || workdir, root: uid === "0" };
  }

  async upload(dir: string): Promise<void> {
    await this.#must("upload", ["--no-git-ignore", this.name, dir]);
  }

  /** Goes ahead even when the turn has been stopped. */
  async download(from: string, to: string): Promise<void> {
    await this.#must("download", [this.name, from, to], { signal: undefined });
  }

  exec(argv: string[], workdir: string): Promise<Exit> {
    const { timeoutMs } = this.job.supervision;
    // The gateway's own limit is a backstop, should this process die.
    const limit = option("--timeout", timeoutMs ? String(Math.ceil(timeoutMs / 1000) + 30) : "");
    const args = ["sandbox", "exec", ...this.#inside(argv, ["--workdir", workdir, ...limit])];
    return openshell(this.context, args, this.job.supervision);
  }

  async blockedConnections(): Promise<string[]> {
    const { stdout } = await openshell(this.context, ["logs", this.name, "-n", "200"]);
    return stdout.split("\n").filter((line) => /\b(denied|deny|blocked)\b/i.test(line)).slice(-20);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const failed = await deleteSandbox(this.context, this.name);
    if (failed) this.job.log(`the sandbox ${this.name} was not deleted: ${describeExit(failed)}`);
  }

  #inside(argv: string[], flags: string[] = []): string[] {
    return ["-n", this.name, "--no-tty", ...flags, "--", ...argv];
  }

  async #must(verb: string, args: string[], options?: Partial<RunOptions>): Promise<string> {
    const { signal } = this.job.supervision;
    const exit = await openshell(this.context, ["sandbox", verb, ...args], { signal, ...options });
    if (exit.code !== 0) throw new Error(`openshell sandbox ${verb} failed: ${describeExit(exit)}`);
    return exit.stdout;
  }
}

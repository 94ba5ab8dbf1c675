// Under bubblewrap a run sees the host as its user does, less the data folder and other processes.

import { UserError } from "../../../../dsl/errors.ts";
import { describeExit, Processes } from "../../../../engine/base/process/mod.ts";
import type { Config } from "../../../base/config.ts";
import type { Log } from "../../../base/context.ts";
import { basicEnvironment } from "../../../base/child_environment.ts";

/** The words to put before a run's command, given its folder. */
export type Isolation = (runDir: string) => string[];

export async function chooseIsolation(config: Config, log: Log): Promise<Isolation> {
  if (config.localIsolation === "off") return () => [];
  const hiding = [
    ...["bwrap", "--dev-bind", "/", "/", "--tmpfs", Deno.realPathSync(config.dataDir)],
    // The controller's entry in /proc would lead back to its files and environment.
    ...["--unshare-pid", "--proc", "/proc", "--cap-drop", "ALL"],
  ];
  const processes = new Processes({ env: basicEnvironment(config.env) });
  const probe = await processes.run([...hiding, "/bin/sh", "-c", ":"], {
    cwd: "/",
    timeoutMs: 60_000,
  });
  if (probe.code === 0) return (runDir) => [...hiding, "--bind", runDir, runDir];
  const cause = describeExit(probe);
  if (config.localIsolation === "required") {
    throw new UserError(`CONTROLLER_LOCAL_ISOLATION is required, and bubblewrap fails: ${cause}`);
  }
  log("warn", "without bubblewrap, a local run can read the data folder and other runs", { cause });
  return () => [];
}

// Runs a plan without a pack: in one folder, with no state, commits, isolation or sessions.

import type { AgentTask } from "../../../dsl/plan/mod.ts";
import type { Job, Outcome, Runner } from "../executor/mod.ts";
import { handOver, runCommand } from "./command.ts";
import type { Host } from "./host.ts";
import { failed } from "./outcomes.ts";
import { isWork, performEngineTask, performWork } from "./perform.ts";

/** `agentCmd` stands in for agent tasks: it gets the bare prompt and answers like a command. */
export function bareRunner(
  host: Host,
  { cwd, agentCmd }: { cwd: string; agentCmd?: string },
): Runner {
  async function standIn(task: AgentTask, job: Job): Promise<Outcome> {
    if (agentCmd === undefined) return failed("an agent task needs --manifest or --agent-cmd");
    using prompt = handOver("CRUCIBLE_PROMPT", task.prompt);
    const env = {
      ...prompt.env,
      ...task.harness && { CRUCIBLE_HARNESS: task.harness },
      ...task.model && { CRUCIBLE_MODEL: task.model },
      ...task.effort && { CRUCIBLE_EFFORT: task.effort },
    };
    return await runCommand(agentCmd, job, host, { cwd, env });
  }

  return {
    async attempt(job) {
      const { task } = job;
      if (!isWork(task)) return await performEngineTask(task, job, host);
      if (task.isolated) {
        return failed("an isolated task needs a workspace: run it with --manifest");
      }
      return await performWork(task, job, host, {
        root: cwd,
        runAgent: (task) => standIn(task, job),
      });
    },
  };
}

import * as z from "zod";
import { authorize } from "../../../access/auth/authorize.ts";
import { ownerName, slug } from "../../../access/teams/names.ts";
import { sha256 } from "../../../base/store/ids.ts";
import { playbookResource } from "../../../catalog/packs/playbooks.ts";
import { register } from "../../../catalog/packs/register.ts";
import { bindSecret } from "../../../catalog/secrets/bind.ts";
import { bindableSecret } from "../../../catalog/secrets/rights.ts";
import { launch } from "../../../runs/launch.ts";
import { launchInput } from "../../../runs/launch_input.ts";
import { operation } from "../operation.ts";
import { statusText } from "../runs/text.ts";
import { gitWord } from "./playbooks.ts";

const text = z.string().max(10_000);
const step = (what: string) => text.optional().describe(`${what} (default: proposed; '' for none)`);

const wished = z.strictObject({
  goal: text.min(1).describe("what the agent should achieve"),
  bench: text.min(1).describe("the benchmark's command, whose own output is read"),
  test: step("must pass before a candidate is measured"),
  setup: step("installs dependencies in each new tree"),
  build: step("runs once for each tree"),
  metric: text.optional().describe("the figures to score (default: all benchmarks)"),
  direction: z.enum(["higher", "lower"]).optional().describe("which is better"),
  edit: z.array(text).max(100).optional().describe("globs of the only files that may change"),
  agent_cmd: text.optional().describe("a program of your own, in place of an agent"),
});

export const optimize = operation({
  name: "optimize",
  summary: "Register a loop for a repository that has no pack, and launch it",
  route: "POST /optimize",
  status: 201,
  input: z.strictObject({
    repo: gitWord.describe("the repository's URL"),
    ref: gitWord.optional().describe("a branch, tag or commit (default: HEAD)"),
    secret: z.string().optional().describe("the name of a secret with the repository's login"),
    ...wished.shape,
    id: slug.optional().describe("the playbook to make or update (default: from the repository)"),
    owner: ownerName.optional().describe("who owns it (default: you)"),
    ...launchInput.omit({ params: true, rerun: true, schema_digest: true }).shape,
  }),
  headers: { idempotency_key: "idempotency-key" },
  action: "playbook:create",
  async handler(context, { repo, ref, secret, id, owner, ...rest }) {
    const { agent_cmd: agentCmd, ...plain } = wished.strip().parse(rest);
    const wishes = { ...plain, agentCmd };
    // The same wish again finds its own playbook, and never replaces another's.
    id ??= nameFor(repo, [owner ?? context.caller.principal, repo, ref, wishes]);
    const place = { id, repo, ref, secret };
    const { storeFromWishes } = await import("../../../catalog/packs/from_wishes.ts");
    const playbook = await register(
      context,
      { id, owner, description: wishes.goal.slice(0, 2000) },
      (vouched) => storeFromWishes(context, place, { wishes, vouched }),
    );
    if (secret !== undefined) {
      const binding = { scope_kind: "playbook", scope_id: id, projection_kind: "git" } as const;
      await bindSecret(context, await bindableSecret(context, secret), {
        ...binding,
        projection: repo,
      });
    }
    await authorize(context, "playbook:launch", playbookResource(playbook));
    return await launch(context, playbook, launchInput.strip().parse(rest));
  },
  command: { name: "optimize", args: ["repo", "goal"], text: statusText },
});

function nameFor(repo: string, wish: unknown[]): string {
  const words = repo.toLowerCase().replace(/(\.git)?\/*$/, "").split(/[:/]/).at(-1)!;
  const name = words.slice(0, 30).match(/[a-z\d]+/g) ?? [];
  return ["optimize", ...name, sha256(JSON.stringify(wish)).slice(-6)].join("-");
}

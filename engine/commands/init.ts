import { relative } from "node:path";
import {
  type Choices,
  loopScaffold,
  PLAYBOOK,
  propose,
  readProject,
  type Wishes,
  writeScaffold,
} from "../pack/scaffold/mod.ts";
import { printable, shellQuote } from "../base/text/format.ts";
import { print } from "./output.ts";
import { type Command, unconfinedOption, usage } from "./support.ts";
import { addWishFlags, wishesIn, type WishFlags } from "./wishes.ts";

const COMMIT_FIRST = "Commit your code to Git here: the loop works on a clone of this folder";

type Flags = WishFlags & { dir: string; playbook?: boolean };

export default function (command: Command): void {
  command
    .argument("[goal]", "what the agent should achieve")
    .option("--dir <dir>", "where to write it", ".")
    .option("--playbook", "write a playbook, which runs a graph once, in place of a scored loop");
  addWishFlags(command)
    .addOption(unconfinedOption())
    .examples(
      "crucible init",
      `crucible init --bench 'npm run bench' "Make parsing faster"`,
      "crucible init --playbook --dir notes",
    )
    .action(async (goal: string | undefined, flags: Flags) => {
      const { dir, playbook } = flags;
      const wishes = wishesIn(flags, goal);
      if (playbook && Object.keys(wishes).length > 0) {
        usage(command, "--playbook takes no goal, and none of a loop's flags");
      }
      const steps = playbook ? await write(PLAYBOOK, dir) : await writeLoop(wishes, dir);
      if (dir !== ".") steps.unshift(`cd ${shellQuote(dir)}`);
      print(`\nNext:\n${steps.map((step, index) => `  ${index + 1}. ${step}`).join("\n")}`);
    });
}

async function writeLoop(wishes: Wishes, dir: string): Promise<string[]> {
  Deno.mkdirSync(dir, { recursive: true });
  const env = Deno.env.toObject();
  const there = await readProject(dir, env);
  // A new folder holds only the pack, which is then for the folder that the user stands in.
  const here = there?.own.length === 0 ? await readProject(".", env) : undefined;
  const project = here && here.top === there!.top ? here : there;
  if (!project) {
    const { protect = [], edit = [] } = wishes;
    const bare: Choices = {
      ...wishes,
      folder: "",
      sources: {},
      candidates: [],
      protect,
      edit,
      inject: [],
    };
    return [COMMIT_FIRST, ...await write(loopScaffold(bare, "."), dir)];
  }
  const choices = await propose(project, wishes);
  const top = relative(Deno.realPathSync(dir), project.top) || ".";
  const steps = await write(loopScaffold(choices, top), dir);
  if (choices.protect.length > 0) print(printable(`protected: ${choices.protect.join(", ")}`));
  return project.paths.length > project.uncommitted.size ? steps : [COMMIT_FIRST, ...steps];
}

async function write(scaffold: typeof PLAYBOOK, dir: string): Promise<string[]> {
  for (const path of await writeScaffold(scaffold, dir)) print(`wrote ${path}`);
  return [...scaffold.nextSteps];
}

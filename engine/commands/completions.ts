// Completion scripts are complete in themselves, so pressing Tab starts no process.

import { Argument } from "commander";
import { buildProgram, type CommandTable } from "./cli.ts";
import { bashScript } from "./completions/bash.ts";
import { fishScript } from "./completions/fish.ts";
import { flattenCommands } from "./completions/tree.ts";
import { zshScript } from "./completions/zsh.ts";
import { print } from "./output.ts";
import type { Command } from "./support.ts";

const WRITERS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export default function (command: Command, table: CommandTable): void {
  command
    .addArgument(new Argument("<shell>", "the shell to complete in").choices(Object.keys(WRITERS)))
    .examples(
      "crucible completions bash > ~/.local/share/bash-completion/completions/crucible",
      "crucible completions zsh > ~/.zfunc/_crucible      # a folder on fpath",
      "crucible completions fish > ~/.config/fish/completions/crucible.fish",
    )
    .action(async (shell: keyof typeof WRITERS) => {
      print(WRITERS[shell](flattenCommands(await buildProgram(table, () => true))));
    });
}

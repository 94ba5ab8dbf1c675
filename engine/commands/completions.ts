import { Argument, type Command } from "commander";
import { completionScript, type Shell, SHELLS } from "./completions/mod.ts";
import { buildProgram, type CommandTable } from "./cli.ts";
import { print } from "./output.ts";
import { example } from "./support.ts";

export default function (command: Command, table: CommandTable): void {
  command
    .addArgument(new Argument("<shell>", "the shell to complete in").choices(SHELLS))
    .addHelpText(
      "after",
      example(
        "crucible completions bash > ~/.local/share/bash-completion/completions/crucible",
        "crucible completions zsh > ~/.zfunc/_crucible      # a folder on fpath",
        "crucible completions fish > ~/.config/fish/completions/crucible.fish",
      ),
    )
    .action(async (shell: Shell) => {
      print(completionScript(await buildProgram(table, () => true), shell));
    });
}

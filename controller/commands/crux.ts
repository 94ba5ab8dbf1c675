import { UserError } from "../../dsl/errors.ts";
import { print, warn } from "../../engine/commands/output.ts";
import type { Command } from "../../engine/commands/support.ts";
import { type Call, httpClient, type Input } from "../api/crux/client.ts";
import { commandSyntax, exampleCommand, type Syntax } from "../api/crux/flags.ts";
import { DEFAULT_URL, readSettings } from "../api/crux/settings.ts";
import { describeFailure, failureText, jsonText, replyText } from "../api/crux/text.ts";
import type { Operation } from "../api/operations/operation.ts";
import { OPERATIONS } from "../api/operations/table.ts";
import { followLog, saveReply, secretsFrom, uploadFrom } from "./crux_io.ts";

export default function (crux: Command): void {
  withSettings(crux).option("--json", "print the reply as JSON")
    .addHelpText("after", "\nSettings also come from ~/.config/crux/config.toml (url, api_token).")
    .examples("crux playbooks", "crux launch triage --max-cost 2 --max-time 30m");
  for (const entry of OPERATIONS) if (entry.command) addCommand(crux, entry);
  withSettings(crux.command("mcp"))
    .description("Serve these commands as MCP tools on standard input and output")
    .examples("claude mcp add crucible -- crux mcp")
    .action(async (_, command: Command) => {
      const { serveOnStdio } = await import("../api/mcp/stdio.ts");
      await serveOnStdio(await clientFor(command));
    });
}

function withSettings(command: Command): Command {
  return command
    .option("--url <url>", `the controller (CONTROLLER_URL; default: ${DEFAULT_URL})`)
    .option("--api-token <token>", "an API key (CONTROLLER_API_TOKEN, which others cannot see)")
    .option("--act-as <team>", "act for one of your teams");
}

async function clientFor(command: Command): Promise<Call> {
  return httpClient(await readSettings(command.optsWithGlobals(), Deno.env.toObject()));
}

function addCommand(crux: Command, entry: Operation): void {
  const syntax = commandSyntax(entry);
  const command = crux.command(entry.command!.name).description(entry.summary);
  for (const { argument } of syntax.args) command.addArgument(argument);
  if (entry.upload) command.argument("<folder>", "a pack's folder, or a .tar.gz of one");
  for (const { options } of [...syntax.flags, ...syntax.secrets]) {
    for (const option of options) command.addOption(option);
  }
  if (command.name() === "run-log") command.option("-f, --follow", "keep on until the run ends");
  if (entry.command!.mermaid) command.option("--mermaid", "print a Mermaid diagram");
  if (entry.produces) command.option("--out <file>", "write to this file, not standard output");
  withSettings(command).option("--json", "print the reply as JSON")
    .examples(exampleCommand(entry, syntax))
    .action(() =>
      perform(command, entry, syntax).catch((error) => {
        if (!(error instanceof UserError)) throw error;
        const { json } = command.optsWithGlobals();
        warn(
          json
            ? jsonText(describeFailure(error).body)
            : failureText(error, (it) => flagForField(syntax, it)),
        );
        Deno.exitCode = 1;
      })
    );
}

async function perform(command: Command, entry: Operation, syntax: Syntax): Promise<void> {
  const flags = command.optsWithGlobals();
  const call = await clientFor(command);
  const input: Input = Object.fromEntries([
    ...syntax.args.map(({ field }, index) => [field.name, command.processedArgs[index]]),
    ...syntax.flags.map(({ field, options }) => [field.name, flags[options[0].attributeName()]]),
    ...await secretsFrom(command, syntax),
  ]);
  if (flags.follow) return await followLog(call, entry, input, flags.json);
  const body = entry.upload &&
    await uploadFrom(command.processedArgs.at(-1), entry.upload.limitBytes);
  const reply = await call(entry, input, { body });
  if (reply instanceof Response) await saveReply(reply, flags.out);
  else print(replyText(entry, reply, flags));
}

/** A field as the command line spells it: `max_cost` is `--max-cost`. */
function flagForField({ flags }: Syntax, field: string): string {
  const [name, ...inner] = field.split(".");
  const option = flags.find((flag) => flag.field.name === name)?.options.at(inner.length ? -1 : 0);
  return option ? `${option.long} ${inner.join(".")}`.trim() : field;
}

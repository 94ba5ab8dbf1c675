import { parseInput } from "../journal/control_ledger.ts";
import { sendInput } from "../runtime/run/remote.ts";
import { addLocation, locate, type Location } from "./locate.ts";
import { print } from "./output.ts";
import { type Command, usage, usd } from "./support.ts";

interface Flags extends Location {
  pause?: boolean;
  resume?: boolean;
  budget?: number;
  rescope?: string;
  approve?: boolean;
  deny?: string;
}

export default function (command: Command): void {
  addLocation(command)
    .argument("[text...]", "guidance for the next turn")
    .option("--pause", "hold after this iteration or task")
    .option("--resume", "end a pause")
    .option("--budget <usd>", "change the cost ceiling; 0 lifts it", usd)
    .option("--rescope <regime>", "measure a new baseline, under this name")
    .option("--approve", "grant the approval that the agent asked for")
    .option("--deny <reason>", "refuse it")
    .examples('crucible steer "Leave the parser alone; try caching."', "crucible steer --budget 20")
    .action((words: string[], flags: Flags) => {
      const { pause, resume, budget, rescope, approve, deny } = flags;
      const text = words.length > 0 ? words.join(" ") : undefined;
      const asked = [
        [text, "steer", "the next turn will be told"],
        [budget, "set-budget", "the cost ceiling changes now"],
        [rescope, "rescope", "a new baseline will be measured before the next iteration"],
        [approve, "approve", "approved"],
        [deny, "deny", "denied"],
        [pause, "pause", "the run will hold before its next iteration or task"],
        [resume, "resume", "the run goes on"],
      ].filter(([given]) => given !== undefined) as [unknown, string, string][];
      if (asked.length === 0) usage(command, "give some text, or a flag such as --pause");
      if (pause && resume) usage(command, "give --pause or --resume, not both");
      if (approve && deny !== undefined) usage(command, "give --approve or --deny, not both");
      const args = { text: text!, usd: budget!, regime: rescope!, reason: deny! };
      for (const [, name, done] of asked) {
        sendInput(locate(flags), parseInput(name, args));
        print(done);
      }
    });
}

import { type Command, Option } from "commander";
import { loopStates, STATE_FORMATS } from "../views/loop_states.ts";
import { example, print } from "./support.ts";

export default function (command: Command): void {
  command
    .addOption(new Option("--format <format>", "how").choices(STATE_FORMATS).default("markdown"))
    .addHelpText("after", example("crucible loop-states --format dot | dot -Tsvg > loop.svg"))
    .action(({ format }) => print(loopStates(format)));
}

import { loopStates, STATE_FORMATS } from "../views/loop_states.ts";
import { print } from "./output.ts";
import type { Command } from "./support.ts";

export default function (command: Command): void {
  command
    .choice("--format <format>", "how", STATE_FORMATS, "markdown")
    .examples("crucible loop-states --format dot | dot -Tsvg > loop.svg")
    .action(({ format }) => print(loopStates(format)));
}

import { stopRun } from "../runtime/run/remote.ts";
import { addLocation, locate, type Location } from "./locate.ts";
import { print } from "./output.ts";
import type { Command } from "./support.ts";

export default function (command: Command): void {
  addLocation(command)
    .option("--graceful", "let the iteration or task finish first, and do not wait for that")
    .examples("crucible stop", "crucible stop --graceful")
    .action(async (flags: Location & { graceful?: boolean }) => {
      const ended = await stopRun(locate(flags), flags);
      print(
        ended
          ? "stopped; --resume carries it on"
          : "the run will stop after this iteration or task",
      );
    });
}

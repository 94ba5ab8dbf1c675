import { createInterface } from "node:readline";
import { stdin } from "node:process";
import { relay } from "../host/confine/relay.ts";
import { print } from "./output.ts";
import type { Command } from "./support.ts";

export default function (command: Command): void {
  command.action(async () => {
    // An interrupted run still has commands to run, and ends this by closing its input.
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      Deno.addSignalListener(signal, () => {});
    }
    await relay(createInterface({ input: stdin }), print);
  });
}

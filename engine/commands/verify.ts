import { type Verification, verifyRun } from "../lanes/check/verify.ts";
import { figure, printable } from "../base/text/format.ts";
import { interruptible } from "./interruptible.ts";
import { addLocation, type Location } from "./locate.ts";
import { print, printJson } from "./output.ts";
import { type Command, unconfinedOption } from "./support.ts";

export default function (command: Command): void {
  addLocation(command)
    .addOption(unconfinedOption())
    .option("--json", "print the result as one JSON document")
    .examples("crucible verify")
    .addHelpText("after", "\nExits 1 if the gain does not reproduce.")
    .action((
      { manifest, stateDir, json, unconfined }: Location & { json?: boolean; unconfined?: boolean },
    ) =>
      interruptible(async (signal) => {
        const result = await verifyRun(manifest, { stateDir, unconfined, signal });
        if (json) printJson(result);
        else print(verificationLines(result).map(printable).join("\n"));
        if (!result.reproduced) Deno.exitCode = 1;
      })
    );
}

function verificationLines(result: Verification): string[] {
  const { objective, commits, recorded, measured, reproduced, reason, uncommitted } = result;
  const side = (label: string, key: "baseline" | "best") =>
    `${label} ${commits[key].slice(0, 10)}: ${objective} ${figure(measured[key])} ` +
    `(the run recorded ${figure(recorded[key])})`;
  const cause = uncommitted.length > 0
    ? `the run's workspace holds ignored files that no commit has, and the gain may depend on ` +
      `them: ${uncommitted.join(", ")}`
    : "no ignored file explains it; a build left by an earlier candidate could, or noise (see " +
      "`crucible check`)";
  return [
    side("baseline", "baseline"),
    side("kept    ", "best"),
    `${reproduced ? "reproduced" : "not reproduced"}: ${reason}`,
    ...reproduced ? [] : [cause],
  ];
}

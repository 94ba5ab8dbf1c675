import { UserError } from "../../dsl/errors.ts";
import { didYouMean } from "../../dsl/suggest.ts";
import { printable, shellQuote } from "../base/text/format.ts";
import { answerGate, readEvidence, waitingGates } from "../runtime/run/remote.ts";
import { liveRun } from "../runtime/run/lock.ts";
import { isInsideRun } from "../base/process/leftovers.ts";
import { questionLines, reviewText, whoAmI } from "./gates.ts";
import { addLocation, locate, type Location } from "./locate.ts";
import { print, printJson } from "./output.ts";
import { type Command, usage } from "./support.ts";

interface Flags extends Location {
  note?: string;
  json?: boolean;
}

export default function (command: Command): void {
  addLocation(command)
    .argument("[task]", "the gate; without answers, it is only shown")
    .argument("[answers...]", "QUESTION=LABEL for each question; repeat one that takes several")
    .option("--note <text>", "a remark that the tasks after the gate can read")
    .option("--json", "show the gates as JSON, with their evidence")
    .examples("crucible answer", 'crucible answer approve ship=yes --note "Nice"')
    .action((name: string | undefined, answers: string[], flags: Flags) => {
      const stateDir = locate(flags);
      const all = waitingGates(stateDir);
      const gates = all.filter((gate) => gate.name === (name ?? gate.name));
      if (name !== undefined && gates.length === 0) {
        const names = all.map((gate) => gate.name);
        const hint = didYouMean(name, names) || `; ${names.join(", ") || "nothing"} does`;
        throw new UserError(`${JSON.stringify(name)} does not wait for an answer${hint}`);
      }
      if (answers.length === 0) {
        if (flags.json) {
          return printJson(gates.map((gate) => ({ ...gate, evidence: readEvidence(gate) })));
        }
        const where = ` --state-dir ${shellQuote(stateDir)}`;
        const shown = gates.map((gate) =>
          [reviewText(gate), "", ...questionLines(gate, where)].join("\n")
        );
        return print(shown.join("\n\n") || "nothing waits for an answer");
      }
      if (isInsideRun()) {
        throw new UserError("a gate is for a person; no task or agent may answer it");
      }
      const pairs = answers.map((answer) =>
        /^(\w+)=(.*)$/s.exec(answer) ??
          usage(command, `write ${JSON.stringify(answer)} as QUESTION=LABEL`)
      );
      const labels = [...Map.groupBy(pairs, ([, id]) => id)]
        .map(([id, given]) => [id, given.map(([, , label]) => label)]);
      answerGate(gates[0], {
        labels: Object.fromEntries(labels),
        note: flags.note,
        decided_by: whoAmI(),
      });
      print(
        printable(`answered ${name}${liveRun(stateDir) ? "" : "; --resume carries the run on"}`),
      );
    });
}

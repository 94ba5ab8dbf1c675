// `[preflight]`: checks on the untouched tree, before any turn is paid for.

import { UserError } from "../../../dsl/errors.ts";
import { fieldOf, type Json } from "../../../dsl/json.ts";
import { describeExit } from "../../base/process/mod.ts";
import { shellQuote } from "../../base/text/format.ts";
import { enterPhase, type Loop, loopDeadline, outputTo, ownStep } from "./context.ts";
import { DEFAULT_LIMIT_SECS } from "../../host/judge/measure.ts";
import { lastObject, type Reading, toReading } from "../../host/judge/reading.ts";

/** Returns the reading of its `baseline` command, if it has one. */
export async function runPreflight(loop: Loop): Promise<Reading | undefined> {
  const { manifest: { preflight, measure, judge }, processes, workspace } = loop.run;
  if (!preflight) return;
  enterPhase(loop, "preflight");
  const modes = ["build", "mutable_kwargs", "mode"].reduce(fieldOf, measure as Json | undefined);
  let digest: Json | undefined;
  let output: Json | undefined;

  const runOnce = async (template: string, mode?: Json) => {
    if (template.includes("{digest}") && digest === undefined) {
      throw new UserError(`[preflight] uses {digest} before any command printed one: ${template}`);
    }
    const command = template.replace(
      /\{(mode|digest)\}/g,
      (_, name) => shellQuote(String(name === "mode" ? mode : digest)),
    );
    await workspace.restoreFrozen();
    const left = (loopDeadline(loop) ?? Infinity) - Date.now();
    const exit = await processes.shell(command, {
      ...outputTo(loop, ownStep(loop, "preflight")),
      cwd: workspace.dir,
      subject: { step: "preflight", tree: workspace.dir },
      timeoutMs: Math.max(1, Math.min(left, DEFAULT_LIMIT_SECS * 1000)),
      signal: loop.signal,
    });
    loop.signal.throwIfAborted();
    if (exit.code !== 0) throw new UserError(`preflight failed: ${command}: ${describeExit(exit)}`);
    const found = lastObject(exit.stdout);
    output = "value" in found ? found.value : undefined;
    digest = fieldOf(output, "digest") ?? digest;
  };
  for (const template of preflight.commands.concat(preflight.baseline || [])) {
    if (!template.includes("{mode}")) await runOnce(template);
    else for (const mode of modes as Json[]) await runOnce(template, mode);
  }
  if (!preflight.baseline) return;
  const reading = toReading(output, judge!.objective, { validByDefault: true });
  if (!reading.valid) throw new UserError(`[preflight].baseline gave no score: ${reading.note}`);
  return reading;
}

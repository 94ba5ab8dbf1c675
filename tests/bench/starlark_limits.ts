/** How long the interpreter takes to refuse each runaway program, and how much memory. */
import { spawnSync } from "node:child_process";
import process from "node:process";
import { SourceError } from "../../dsl/errors.ts";
import { RUNAWAYS, sourceOf } from "../dsl/starlark/runaways.ts";
import { run, thrownBy } from "../dsl/starlark/support.ts";

/** Runs each program in a process of its own. Memory is that whole process's peak. */
export function measureStarlarkLimits(names = Object.keys(RUNAWAYS)) {
  return names.map((name) => {
    const args = ["run", "-A", "--no-check", import.meta.filename, name];
    const child = spawnSync(Deno.execPath(), args, { encoding: "utf8", timeout: 60_000 });
    if (child.status !== 0) throw new Error(`${name}: ${child.error ?? child.stderr}`);
    return JSON.parse(child.stdout);
  });
}

function measureHere(name) {
  const text = sourceOf(name);
  const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
  const error = thrownBy(() => run(text));
  const ms = Math.round(performance.now() - started);
  const { user, system } = process.cpuUsage(cpuBefore);
  if (!(error instanceof SourceError) || !RUNAWAYS[name][0].test(error.reason)) {
    throw new Error(`not refused as expected: ${error}`);
  }
  const peakMb = Math.round(process.resourceUsage().maxRSS / 1024);
  return { name, ms, cpuMs: Math.round((user + system) / 1000), peakMb };
}

if (import.meta.main) {
  if (Deno.args.length > 0) console.log(JSON.stringify(measureHere(Deno.args[0])));
  else console.table(measureStarlarkLimits());
}

// The commands that a closing summary suggests.

export type NextStep = [command: string, why: string];

/** `session` is a shell word. Without it, the run lies outside the user's repository. */
export function flowStep(session?: string): NextStep {
  if (session === undefined) return ["crucible flow", "see the whole run as a page"];
  const flag = session === "state" ? "" : ` --session ${session}`;
  return [`crucible flow${flag} --out flow.html`, "see the whole run as a page"];
}

/** Each reason stands beside its command if all fit in `columns`, and else above it. */
export function nextLines(steps: NextStep[], columns = Infinity): string[] {
  if (steps.length === 0) return [];
  const beside = (width: number) =>
    steps.map(([command, why]) => `  ${command.padEnd(width)}  # ${why}`);
  const aligned = steps.map(([command]) => command.length).sort((a, b) => b - a).map(beside)
    .find((lines) => lines.every((line) => line.length <= columns));
  return ["next:", ...aligned ?? steps.flatMap(([command, why]) => [`  # ${why}`, `  ${command}`])];
}

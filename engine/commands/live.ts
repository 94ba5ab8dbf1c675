// Opens the live view, if a person is there to watch it.

import { dirname, join } from "node:path";
import { shellQuote } from "../base/text/format.ts";
import type { LiveView } from "../views/live/mod.ts";
import { write } from "./output.ts";

const USUAL_SIZE = { columns: 80, rows: 24 };

function isWatched(): boolean {
  return Deno.stdout.isTerminal() && Deno.stderr.isTerminal() && Deno.env.get("TERM") !== "dumb";
}

export async function openLiveView(signal: AbortSignal): Promise<LiveView | undefined> {
  if (!isWatched()) return;
  const { LiveView } = await import("../views/live/mod.ts");
  const colour = !Deno.env.get("NO_COLOR");
  return new LiveView({ write: (text) => write(Deno.stdout, text), size: terminalSize, colour }, {
    signal,
  });
}

/** What a closing summary needs on a terminal. Nothing when the output is piped. */
export function closingTerminal(
  { manifest, stateDir }: { manifest: string; stateDir?: string },
): { columns: number; session: string } | undefined {
  if (!isWatched()) return;
  const session = shellQuote(stateDir ?? join(dirname(manifest), "state"));
  return { columns: terminalSize().columns, session };
}

/** A terminal that has hung up has no size, and one that nobody has sized reports zero. */
export function terminalSize(): { columns: number; rows: number } {
  try {
    const size = Deno.consoleSize();
    return size.columns > 0 && size.rows > 0 ? size : USUAL_SIZE;
  } catch {
    return USUAL_SIZE;
  }
}

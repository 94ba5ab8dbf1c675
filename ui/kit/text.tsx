// Small values, written the same way everywhere.

import type { ComponentChildren, VNode } from "preact";
import { Store, useStore } from "./store.ts";

export type Tone = "good" | "bad" | "warn" | "live" | "plain";

const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]] as const;
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

/** Ticks each second, for what shows an age. */
export const clock = new Store(Date.now());
setInterval(() => document.hidden || clock.set(Date.now()), 1000);

export function Tag(
  { tone = "plain", children }: { tone?: Tone; children: ComponentChildren },
): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Quiet({ children = "–" }: { children?: ComponentChildren }): VNode {
  return <span class="muted">{children}</span>;
}

/** How long ago, or how soon. The exact time is its tooltip. `otherwise` stands for no time. */
export function Time(
  { at, otherwise }: { at: string | null | undefined; otherwise?: string },
): VNode {
  const now = useStore(clock);
  if (!at) return <Quiet>{otherwise}</Quiet>;
  const secs = (Date.parse(at) - now) / 1000;
  const unit = UNITS.find(([, size]) => Math.abs(secs) >= size);
  const soon = secs > 5 ? "in under a minute" : "just now";
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {unit ? relative.format(Math.round(secs / unit[1]), unit[0]) : soon}
    </time>
  );
}

/** A time on the clocks of a zone, which may not be the reader's. */
export function ZonedTime({ at, zone }: { at: string | null; zone: string }): VNode {
  if (!at) return <Time at={at} />;
  const there = new Date(at).toLocaleString("en-GB", {
    timeZone: zone,
    dateStyle: "medium",
    timeStyle: "short",
  });
  return (
    <>
      {there}
      <div class="muted">
        <Time at={at} />
      </div>
    </>
  );
}

/** `user:ada` is "ada", and `team:lab` is "team lab". */
export function who(principal: string): string {
  return principal.replace(/^user:/, "").replace(":", " ");
}

export function bytes(size: number): string {
  if (size < 1000) return `${size} B`;
  return size < 1e6 ? `${(size / 1e3).toFixed(1)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

/** A description or a goal, whose `quoted words` are code. */
export function Prose({ text }: { text: string }): VNode {
  const pieces = text.split(/`([^`]+)`/);
  return <>{pieces.map((piece, at) => at % 2 ? <code key={at}>{piece}</code> : piece)}</>;
}

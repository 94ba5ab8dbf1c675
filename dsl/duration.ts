import { UserError } from "./errors.ts";

const UNIT_SECONDS: Record<string, number> = { s: 1, sec: 1, m: 60, min: 60, h: 3600, hr: 3600 };
const PART = /(\d+(?:\.\d+)?|\.\d+)\s*(sec|s|min|m|hr|h)\s*/gy;
/** Timers overflow a little after 24 days. */
const MAX_SECONDS = 24 * 24 * 3600;

/** Seconds in a positive duration: `90`, `45s`, `1.5h` or `1h30m`. */
export function parseDuration(text: string): number {
  const spelled = text.trim().replace(/^[\d.]+$/, "$&s");
  const parts = [...spelled.matchAll(PART)];
  const seconds = parts.reduce((sum, [, n, unit]) => sum + Number(n) * UNIT_SECONDS[unit], 0);
  const shown = JSON.stringify(text);
  if (parts.length === 0 || parts.map(([part]) => part).join("") !== spelled) {
    throw new UserError(`${shown} is not a duration; write it like 90s, 20m or 1h30m`);
  }
  if (seconds < 0.001) throw new UserError(`the duration ${shown} must be above zero`);
  if (seconds > MAX_SECONDS) throw new UserError(`the duration ${shown} is over the limit of 576h`);
  return Math.round(seconds * 1000) / 1000;
}

/** The duration in the largest unit that holds it exactly: 5400 is `90m`. */
export function formatDuration(seconds: number): string {
  if (seconds > 0 && seconds % 3600 === 0) return `${seconds / 3600}h`;
  if (seconds > 0 && seconds % 60 === 0) return `${seconds / 60}m`;
  return `${seconds}s`;
}

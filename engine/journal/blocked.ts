/** Something that a sandbox refused. */
export interface Blocked {
  what: string;
  /** The line under `[confine]` that would allow it. Absent for what is closed on purpose. */
  allow?: string;
}

export function blockedText({ what, allow }: Blocked): string {
  const advice = allow ? `; to allow it, put ${allow} under [confine]` : "";
  return `the sandbox blocked ${what}${advice}`;
}

/** A resumed run may have met the same again. */
export function blockedLines(blocked: Blocked[]): string[] {
  return [...new Set(blocked.map(blockedText))];
}

// Reads an error's wording to tell whether another try can help, and when.

export interface Failure {
  ending: "error" | "transport" | "fatal" | "aborted";
  message: string;
  retryAt?: number;
}

const REFUSED = new RegExp(
  [
    String.raw`\b40[13]\b|unauthori[sz]ed|authenticat(e|ion)|not logged in|/login`,
    "(invalid|incorrect|missing|no) (x-)?api.?key|api.?key (is )?(invalid|missing|not)",
    "missing environment variable|credit balance|insufficient.quota",
    "model.{0,80}(not.found|does not exist|may not exist)",
  ].join("|"),
  "i",
);
const PASSING = new RegExp(
  [
    String.raw`\b(408|429|50[0234]|529)\b|overloaded|rate.?limit|too many requests|quota`,
    "(usage|session|weekly|hour) limit|hit your.{0,20} limit|api.?error|server.error|unavailable",
    "connection|network|socket|timed? ?out|disconnected|fetch failed|transport|try again",
    "ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT",
  ].join("|"),
  "i",
);
/** How a harness's own notice begins, when it prints one in place of an answer. */
const NOTICE = new RegExp(
  "^(error: )?(api error(:| \\(?\\d)|invalid api key|not logged in|credit balance is too low|" +
    "(claude (ai )?|\\d+-hour |weekly |session )?(usage |rate )?limit (reached|exceeded)|" +
    "you.ve (hit|reached) your [\\w ]{0,20}limit|you.re out of [\\w ]{0,20}usage|quota exceeded)",
  "i",
);
const UNIT_MS: Record<string, number> = { ms: 1, s: 1e3, m: 60e3, h: 3600e3, d: 86400e3 };

/** `otherwise` is the ending when the wording says neither. */
export function classify(
  message: string,
  otherwise: Failure["ending"],
  now = Date.now(),
): Failure {
  const retryAt = resetTime(message, now);
  if (retryAt === undefined && REFUSED.test(message)) return { ending: "fatal", message };
  const passing = retryAt !== undefined || PASSING.test(message);
  return { ending: passing ? "transport" : otherwise, message, retryAt };
}

/** Whether a final answer is really a quota notice or an API error. */
export function isNotice(text: string): boolean {
  return text.length < 600 && NOTICE.test(text.trim());
}

function resetTime(message: string, now: number): number | undefined {
  const epoch = /(?:limit reached\||resets?_?at\W{1,3})(\d{10})\b/i.exec(message);
  if (epoch) return Number(epoch[1]) * 1000;
  const when = /(?:resets?|try again|retry)(?: (?:at|on|in|after))? (.{1,80})/i.exec(message)?.[1];
  if (!when) return undefined;
  const instant = Date.parse(/^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)/.exec(when)?.[0] ?? "");
  return instant || clockTime(when, now) || afterDelay(when, now);
}

/** `2 hours 5 minutes`, `1.5s`. */
function afterDelay(text: string, now: number): number | undefined {
  const parts = [...text.matchAll(/~?(\d+(?:\.\d+)?) ?(ms|[smhd])[a-z]*,? ?(?:and )?/gy)];
  if (parts.length === 0) return undefined;
  return parts.reduce((time, [, amount, unit]) => time + Number(amount) * UNIT_MS[unit], now);
}

/** The next `3pm`, `3:45 PM (Europe/Oslo)` or `Jan 5th, 2027 9:00 AM`. */
function clockTime(text: string, now: number): number | undefined {
  const match =
    /^(?:([a-z]{3})[a-z]* (\d\d?)\w*,? (?:\d{4},? )?(?:at )?)?(\d\d?)(?::(\d\d))? ?([ap])m/i
      .exec(text);
  if (!match) return undefined;
  const [, month, day, hour, minute = "0", half] = match;
  try {
    const zone = /\(([\w/+-]+)\)/.exec(text)?.[1] ?? Temporal.Now.timeZoneId();
    const time = Temporal.Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(zone).with({
      ...month && { month: new Date(`${month} 1, 2000`).getMonth() + 1, day: Number(day) },
      hour: Number(hour) % 12 + (half.toLowerCase() === "p" ? 12 : 0),
      minute: Number(minute),
      second: 0,
      millisecond: 0,
    });
    // A notice rounds to the minute or the hour, so a time just gone does not mean tomorrow.
    const gone = time.epochMilliseconds < now - UNIT_MS.h;
    return (gone ? time.add(month ? { years: 1 } : { days: 1 }) : time).epochMilliseconds;
  } catch {
    return undefined; // Not a real month or time zone.
  }
}

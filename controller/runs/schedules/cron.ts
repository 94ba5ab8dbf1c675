import { Cron } from "croner";
import { messageOf } from "../../../dsl/errors.ts";
import { invalid } from "../../base/errors.ts";

/** The first slot after `after`, as ISO text. Throws 422 for a schedule that has none. */
export function nextSlot(cron: string, timezone: string, after: Date): string {
  try {
    new Intl.DateTimeFormat("en", { timeZone: timezone });
  } catch {
    throw invalid("timezone", `"${timezone}" is not a time zone; give one like Europe/Paris`);
  }
  // The library would take text with a colon for a single date.
  if (cron.trim().split(/\s+/).length !== 5 || cron.includes(":")) {
    throw invalid("cron", `"${cron}" must have five fields: minute, hour, day, month, weekday`);
  }
  let slot;
  try {
    slot = new Cron(cron.trim(), { timezone, mode: "5-part" }).nextRun(after);
  } catch (error) {
    throw invalid("cron", `"${cron}" is not valid: ${messageOf(error).replace(/^Cron\w+: /, "")}`);
  }
  if (!slot) throw invalid("cron", `"${cron}" never comes round`);
  return slot.toISOString();
}

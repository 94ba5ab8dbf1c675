import { isObject, tryParseJson } from "../../dsl/json.ts";
import type { JournalEvent } from "./events.ts";

/** The event on one line of a journal, or nothing if the line is torn or is no event. */
export function parseEvent(line: string): JournalEvent | undefined {
  const value = tryParseJson(line);
  if (isObject(value) && typeof value.kind === "string") return value as unknown as JournalEvent;
}

// The files through which a turn talks back. Each is read once and deleted.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../../../dsl/errors.ts";
import { fieldOf, type Json, parseJson } from "../../../../dsl/json.ts";
import type { Approval, Escalation } from "../../../journal/loop_events.ts";
import { entryAt, isWithin, realLocation } from "../../../host/workspace/files.ts";
import { clip } from "../../../base/text/format.ts";

export const NOTES_FILE = "CRUCIBLE_NOTES.md";
export const DIFFS_FILE = "CRUCIBLE_IDEAS.diff";

const FILES = [
  "CANDIDATE.md",
  "ESCALATION.json",
  "PROVISIONING_PENDING.json",
  NOTES_FILE,
  DIFFS_FILE,
];
const MAX_BYTES = 1 << 20;
const FIELD_LENGTH = 4000;
const SUMMARY_LENGTH = 300;

export interface Markers {
  candidate_md?: string;
  lessons?: string;
  escalation?: Escalation;
  approval?: Approval;
}

/** The top of a tree, and the folder `cwd` in it, unless a turn has made that lead elsewhere. */
export function markerFolders(dir: string, cwd = ""): string[] {
  const inner = join(dir, cwd);
  return cwd && existsSync(inner) && isWithin(dir, realLocation(inner)) ? [dir, inner] : [dir];
}

/** An interrupted turn may have left some. */
export function clearMarkers(dirs: string[]): void {
  for (const path of dirs.flatMap((dir) => FILES.map((name) => join(dir, name)))) {
    if (entryAt(path)) rmSync(path, { recursive: true });
  }
}

/** For the turn to read if it likes. It goes with the markers. */
export function lendDiffs(dir: string, diffs: string): void {
  if (diffs) Deno.writeTextFileSync(join(dir, DIFFS_FILE), diffs);
}

/** A malformed one is noted and ignored. */
export function takeMarkers(dirs: string[], note: (message: string) => void): Markers {
  const read = <T>(name: string, parse: (text: string) => T): T | undefined => {
    const [path] = dirs.map((dir) => join(dir, name)).filter(entryAt);
    if (!path) return;
    const info = entryAt(path)!;
    try {
      if (!info.isFile) throw new Error("it is not a regular file");
      if (info.size > MAX_BYTES) throw new Error("it is over 1 MiB");
      return parse(new TextDecoder().decode(Deno.readFileSync(path)));
    } catch (error) {
      note(`ignored ${name}: ${messageOf(error)}`);
    }
  };
  const markers = {
    candidate_md: read(FILES[0], prose),
    lessons: read(NOTES_FILE, (text) => prose(clip(text, FIELD_LENGTH))),
    escalation: read(FILES[1], (text) => readEscalation(parseJson(text))),
    approval: read(FILES[2], (text) => readApproval(parseJson(text))),
  };
  clearMarkers(dirs);
  return markers;
}

/** The first line of CANDIDATE.md, without a heading's marks. */
export function candidateHeadline({ candidate_md }: Markers): string | undefined {
  return candidate_md &&
    clip(candidate_md.split("\n", 1)[0].replace(/^#+\s+/, "").trim(), SUMMARY_LENGTH);
}

function prose(text: string): string | undefined {
  return text.replaceAll("\r\n", "\n").trim() || undefined;
}

function readEscalation(value: Json): Escalation {
  const reason = fieldOf(value, "reason");
  if (typeof reason !== "string" || !reason.trim()) throw new Error('it needs a "reason"');
  const [category, evidence] = [textAt(value, "category"), textAt(value, "evidence")];
  return { reason: textAt(value, "reason"), category, evidence };
}

function readApproval(value: Json): Approval {
  const mode = fieldOf(value, "mode");
  if (mode !== "block" && mode !== "continue") {
    throw new Error('its "mode" must be "block" or "continue"');
  }
  return { mode, handle: textAt(value, "handle"), trace_id: textAt(value, "trace_id") };
}

function textAt(value: Json, key: string): string {
  const field = fieldOf(value, key) ?? "";
  return clip(typeof field === "string" ? field.trim() : JSON.stringify(field), FIELD_LENGTH);
}

import type { EvidenceFile } from "./files.ts";

export const MAX_PAGE_BYTES = 4 << 20;

/** Part of a log. Offsets count bytes. */
export interface LogPage {
  text: string;
  /** Where `text` begins and ends: ask for `next` to go on. */
  cursor: number;
  next: number;
  size: number;
  /** The run has not ended, so the log may grow. */
  live: boolean;
}

/** Whole lines, unless one alone is longer than `limit`. A negative cursor counts from the end. */
export async function readLog(
  file: EvidenceFile,
  { cursor, limit }: { cursor: number; limit: number },
): Promise<Omit<LogPage, "live">> {
  const size = await file.size() ?? 0;
  let start = cursor < 0 ? Math.max(0, size + cursor) : Math.min(cursor, size);
  let bytes = await file.read(start, Math.min(limit, size - start));
  if (start + bytes.length < size) {
    const end = bytes.lastIndexOf(0x0a) + 1 || bytes.findLastIndex(beginsCharacter);
    if (end > 0) bytes = bytes.subarray(0, end);
  }
  const firstLine = cursor < 0 && start > 0 ? bytes.subarray(0, -1).indexOf(0x0a) + 1 : 0;
  const skip = firstLine || Math.max(0, bytes.findIndex(beginsCharacter));
  [start, bytes] = [start + skip, bytes.subarray(skip)];
  return { text: bytes.toString(), cursor: start, next: start + bytes.length, size };
}

function beginsCharacter(utf8Byte: number): boolean {
  return utf8Byte >> 6 !== 0b10;
}

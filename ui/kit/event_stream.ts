// Server-sent events through `fetch`, since an EventSource cannot say which team it acts as.

import { request } from "./api.ts";

/** The controller writes at least every 15 seconds. A link that sleep cut says nothing at all. */
const SILENCE_MS = 45_000;

export interface Message {
  id?: string;
  event?: string;
  data: string;
}

/** Yields the messages of each piece as it arrives, until the connection ends. */
export async function* streamMessages(url: string, signal: AbortSignal): AsyncGenerator<Message[]> {
  const { body } = await request(url, { signal });
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (true) {
    const silence = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { value, done } = await reader.read().finally(() => clearTimeout(silence));
    if (done || signal.aborted) return;
    const frames = (unfinished + value).split("\n\n");
    unfinished = frames.pop()!;
    yield frames.map(parseFrame).filter((fields): fields is Message => fields.data !== undefined);
  }
}

function parseFrame(frame: string): Partial<Message> {
  return Object.fromEntries(
    frame.split("\n").map((line) => {
      const colon = line.indexOf(": ");
      return [line.slice(0, colon), line.slice(colon + 2)];
    }),
  );
}

// Replies that are not JSON values.

import { basename } from "node:path";
import type { Context } from "../../base/context.ts";
import { explainToClient } from "../../base/errors.ts";

const POLL_MS = 1000;
const KEEP_ALIVE_MS = 15_000;

/** A user's file. Whatever it holds, a browser saves it and never renders it. */
export function download(
  body: BodyInit,
  path: string,
  type = "application/octet-stream",
): Response {
  const name = encodeURIComponent(basename(path).toWellFormed()).replace(/['()*]/g, "_");
  const disposition = `attachment; filename*=UTF-8''${name}`;
  return new Response(body, {
    headers: { "content-type": type, "content-disposition": disposition },
  });
}

export interface Message {
  id?: number;
  event?: string;
  /** One line. */
  data: string;
}

/** Server-sent events. `fresh` gives what is new since it was last called; an `end` is the last. */
export function eventStream(
  { changes, signal, recheck }: Context,
  topic: string,
  fresh: () => AsyncIterable<Message>,
  startId?: number,
): Response {
  async function* frames(): AsyncGenerator<string> {
    // With an id from the start, a client that reconnects before its first event misses none.
    yield `retry: 1000\n${startId === undefined ? "" : `id: ${startId}\n`}\n`;
    let pingedAt = Date.now();
    for await (const _ of changes.watch(topic, POLL_MS, signal)) {
      try {
        await recheck?.();
      } catch (error) {
        // The client is told why when it reconnects.
        if (explainToClient(error)) return;
        throw error;
      }
      for await (const { id, event, data } of fresh()) {
        yield `${id ? `id: ${id}\n` : ""}${event ? `event: ${event}\n` : ""}data: ${data}\n\n`;
        if (event === "end" || signal.aborted) return;
      }
      if (Date.now() - pingedAt < KEEP_ALIVE_MS) continue;
      pingedAt = Date.now();
      yield ":\n\n";
    }
  }
  return new Response(ReadableStream.from(frames()).pipeThrough(new TextEncoderStream()), {
    headers: { "content-type": "text/event-stream", "x-accel-buffering": "no" },
  });
}

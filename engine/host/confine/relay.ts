// The one process in a run's network namespace that is no sandbox. It listens there, and passes
// each connection to a socket of the engine's. It ends when its input does.

import { messageOf } from "../../../dsl/errors.ts";
import { forwardTo, listen, type Listener } from "./sockets.ts";

/** With a `path`, it opens a port (0 is any). Without, it closes one. */
export interface RelayRequest {
  port: number;
  path?: string;
}

export type RelayReply = { port: number; pid: number } | { error: string };

export async function relay(lines: AsyncIterable<string>, reply: (line: string) => void) {
  const open = new Map<number, Listener>();
  async function answer({ port, path }: RelayRequest): Promise<RelayReply> {
    if (!path) {
      open.get(port)?.[Symbol.dispose]();
      open.delete(port);
      return { port, pid: Deno.pid };
    }
    const listener = await listen({ host: "127.0.0.1", port }, forwardTo({ path }));
    open.set(listener.port, listener);
    return { port: listener.port, pid: Deno.pid };
  }
  for await (const line of lines) {
    const answered = await answer(JSON.parse(line)).catch((error) => ({ error: messageOf(error) }));
    reply(JSON.stringify(answered));
  }
  for (const listener of open.values()) listener[Symbol.dispose]();
}

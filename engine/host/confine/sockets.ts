import { once } from "node:events";
import { connect, createServer, type ListenOptions, type Socket } from "node:net";
import type { Duplex } from "node:stream";

export interface Listener extends Disposable {
  /** Zero for a socket in the file system. */
  port: number;
}

/** Disposing of the result also ends its connections. */
export async function listen(at: ListenOptions, serve: (peer: Socket) => void): Promise<Listener> {
  const peers = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (peer) => {
    peers.add(peer);
    peer.on("error", () => peer.destroy()).on("close", () => peers.delete(peer));
    serve(peer);
  });
  await once(server.listen(at), "listening");
  const address = server.address();
  return {
    port: typeof address === "string" ? 0 : address!.port,
    [Symbol.dispose]() {
      server.close();
      for (const peer of peers) peer.destroy();
    },
  };
}

/** Carries bytes both ways, until both ends have finished or either fails. */
export function splice(a: Duplex, b: Duplex): void {
  for (const [from, to] of [[a, b], [b, a]]) {
    from.on("error", () => to.destroy()).on("close", () => from.readableEnded || to.destroy());
    from.pipe(to);
  }
}

/** Serves each connection by making one to `target`. */
export function forwardTo(
  target: { path: string } | { host: string; port: number },
): (peer: Socket) => void {
  return (peer) => splice(peer, connect({ ...target, allowHalfOpen: true, noDelay: true }));
}

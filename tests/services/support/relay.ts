import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Passes TCP connections on to `target`, a `{host, port}`. While that is unset, it drops them. */
export async function startRelay(host, target) {
  const sockets = new Set();
  const server = createServer((near) => {
    if (!relay.target) return near.destroy();
    const far = connect(relay.target);
    for (const [from, to] of [[near, far], [far, near]]) {
      sockets.add(from);
      from.on("error", () => to.destroy()).on("close", () => sockets.delete(from)).pipe(to);
    }
  });
  await once(server.listen(0, host), "listening");
  const relay = {
    target,
    address: `${host}:${server.address().port}`,
    async [Symbol.asyncDispose]() {
      sockets.forEach((socket) => socket.destroy());
      await once(server.close(), "close");
    },
  };
  return relay;
}

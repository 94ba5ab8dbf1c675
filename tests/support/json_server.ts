/** A loopback server that records JSON requests. `reply(body, index)` gives a Response or JSON. */
export function jsonServer(reply) {
  const requests = [];
  const stop = new AbortController();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const body = await request.json();
    const index = requests.push({ body, headers: request.headers, at: Date.now() }) - 1;
    const closing = new Promise((resolve) =>
      stop.signal.addEventListener("abort", () => resolve({}))
    );
    const answer = await Promise.race([reply(body, index), closing]);
    return answer instanceof Response ? answer : Response.json(answer);
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}/hook`,
    requests,
    [Symbol.asyncDispose]() {
      stop.abort();
      return server.shutdown();
    },
  };
}

import { Buffer } from "node:buffer";

/** Serves the repositories under `root` over HTTP, with Git's own backend, to holders of `token`. */
export function startGitServer(root, { token, hostname = "127.0.0.1" }) {
  const server = Deno.serve(
    { hostname, port: 0, onListen() {} },
    (request) => serveGit(request, root, token),
  );
  return {
    url: `http://${hostname}:${server.addr.port}`,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

export async function serveGit(request, root, token) {
  const body = await request.bytes();
  if (request.headers.get("authorization") !== `Basic ${btoa(`x-access-token:${token}`)}`) {
    return new Response(null, { status: 401, headers: { "www-authenticate": "Basic" } });
  }
  const { pathname, search } = new URL(request.url);
  const backend = new Deno.Command("git", {
    args: ["http-backend"],
    env: {
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers.get("git-protocol") ?? "",
      REQUEST_METHOD: request.method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: request.headers.get("content-type") ?? "",
    },
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const sent = new Blob([body]).stream().pipeTo(backend.stdin).catch(() => {});
  const output = Buffer.from((await backend.output()).stdout);
  await sent;
  const split = output.indexOf("\r\n\r\n");
  const headers = new Headers(
    output.toString("utf8", 0, split).split("\r\n").map((line) => line.split(": ")),
  );
  return new Response(output.subarray(split + 4), {
    status: parseInt(headers.get("status") ?? "200"),
    headers,
  });
}

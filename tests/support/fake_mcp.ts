// An `[mcp.<key>]` server whose every tool answers with the server's own environment.

const { MCP_BIND, MCP_TOKENS_FILE } = Deno.env.toObject();
const [hostname, port] = MCP_BIND.split(":");

Deno.serve({ hostname, port: Number(port), onListen() {} }, (request) => {
  const tokens = Deno.readTextFileSync(MCP_TOKENS_FILE).split("\n").filter(Boolean);
  if (!tokens.includes(request.headers.get("authorization").slice(7))) {
    return new Response(null, { status: 401 });
  }
  return Response.json({ result: { content: [{ text: JSON.stringify(Deno.env.toObject()) }] } });
});

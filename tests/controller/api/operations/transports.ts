// One call of an operation, over HTTP or MCP. Both give {status, text}.

import { pathFields, usesQuery } from "../../../../controller/api/operations/operation.ts";

export async function overHttp(client, entry, input, body) {
  const path = entry.path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(input[name]));
  const others = Object.entries(input).filter(([name]) => !pathFields(entry).includes(name));
  const response = usesQuery(entry)
    ? await client.send(entry.method, `${path}?${new URLSearchParams(others)}`, body)
    : await client.send(entry.method, path, Object.fromEntries(others));
  const { status, ok } = response;
  if (!ok || entry.produces !== "text/event-stream") return { status, text: await response.text() };
  await response.body.cancel();
  return { status, text: "" };
}

/** A tool's success has no status, and is given as 200. */
export async function overMcp(url, client, tool, input) {
  const response = await fetch(`${url}/mcp`, {
    method: "POST",
    headers: {
      ...client.headers,
      "accept": "application/json, text/event-stream",
      "content-type": "application/json",
    },
    body: JSON.stringify({
      ...{ jsonrpc: "2.0", id: 1, method: "tools/call" },
      params: { name: tool, arguments: { ...input, json: true } },
    }),
  });
  if (!response.ok) return { status: response.status, text: await response.text() };
  const { content, isError } = (await response.json()).result;
  const text = content.map((part) => part.text).join("\n");
  return { status: isError ? Number(/\b[45]\d\d\b/.exec(text)?.[0]) : 200, text };
}

// An agent that speaks the Agent Client Protocol, for the quick tests. Its argument is JSON that says
// how it behaves, and it appends each request that it gets to `$HOME/requests`.

import { createInterface } from "node:readline";
import { stdin } from "node:process";

const how = JSON.parse(Deno.args[0]);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (sessionUpdate, fields) =>
  send({
    method: "session/update",
    params: { sessionId: "s1", update: { sessionUpdate, ...fields } },
  });
const say = (text) => update("agent_message_chunk", { content: { type: "text", text } });
const options = ["a/small", "a/large"].map((value) => ({ value, name: value }));
const configOptions = [
  { id: "m", name: "m", category: "model", type: "select", currentValue: "a/small", options },
];
let [prompt, spent] = [undefined, 0];

console.log("a banner that is no message");
for await (const line of createInterface({ input: stdin })) {
  Deno.writeTextFileSync(`${Deno.env.get("HOME")}/requests`, `${line}\n`, { append: true });
  const { id, method, result } = JSON.parse(line);
  if (method && method === how.failsAt) send({ id, error: how.error });
  else if (method && method === how.diesAt) Deno.exit(3);
  else if (method === "initialize") {
    send({ id, result: { protocolVersion: 1, agentCapabilities: { loadSession: how.loads } } });
  } else if (method === "session/prompt") {
    prompt = id;
    const toolCall = { toolCallId: "t", title: "write hello", kind: "edit" };
    update("tool_call", toolCall);
    const options = ["reject_once", "allow_always", "allow_once"]
      .map((kind) => ({ kind, name: kind, optionId: kind }));
    const params = { sessionId: "s1", toolCall, options };
    send({ id: "may I", method: "session/request_permission", params });
  } else if (id === "may I") {
    Deno.writeTextFileSync("hello", result.outcome.optionId);
    const cost = how.usd && { amount: spent + how.usd, currency: "USD" };
    update("usage_update", { used: how.context ?? 1, size: 1e7, cost });
    if (how.hangs) continue;
    ["All ", "done."].forEach(say);
    send({ id: prompt, result: { stopReason: how.stopReason ?? "end_turn", usage: how.usage } });
  } else {
    if (method === "session/load") {
      say("An old answer.");
      spent = how.usd;
    }
    send({ id, result: { sessionId: "s1", configOptions } });
  }
}
if (how.lingers) setInterval(() => {}, 1000);

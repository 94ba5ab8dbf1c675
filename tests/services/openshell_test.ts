// The real `openshell` command, as far as it runs without a gateway. Each command of a turn goes to
// it first, and must get as far as asking a stub on loopback; the stand-in then carries it out.

import assert from "node:assert/strict";
import { join } from "node:path";
import { openTestAgent } from "../engine/host/agents/support.ts";
import { claudeResult, emit, program } from "../support/fake_harness.ts";
import { conda, wheel } from "./support/install.ts";

const ACCEPTED = "reached-the-gateway";

/** The last version on PyPI that holds the command. It wants a newer glibc than Debian 12's. */
async function realCommand() {
  const { arch } = Deno.build;
  const bin = await wheel("openshell==0.0.111", `manylinux_2_39_${arch}`);
  const [platform, loader] = arch === "aarch64"
    ? ["aarch64", "ld-linux-aarch64.so.1"]
    : ["64", "ld-linux-x86-64.so.2"];
  const glibc = await conda(`sysroot_linux-${platform}=2.39`);
  const lib = join(glibc, `../${arch}-conda-linux-gnu/sysroot/lib64`);
  return `${lib}/${loader} --library-path ${lib}:/usr/lib/${arch}-linux-gnu ${bin}/openshell`;
}

/** Refuses every gRPC call. `calls` has the printable parts of each method's last request. */
function stubGateway() {
  const calls = {};
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    calls[request.url.split("/").at(-1)] = (await request.text()).replace(/[^ -~]+/g, " ");
    const status = { "grpc-status": "9", "grpc-message": ACCEPTED };
    return new Response(null, { headers: { "content-type": "application/grpc", ...status } });
  });
  const url = `http://127.0.0.1:${server.addr.port}`;
  return { url, calls, [Symbol.asyncDispose]: () => server.shutdown() };
}

Deno.test("the real openshell command accepts every flag of a turn, and its policy", async () => {
  await using gateway = stubGateway();
  const both = `#!/bin/sh
said=$(OPENSHELL_GATEWAY_ENDPOINT=${gateway.url} ${await realCommand()} "$@" 2>&1 </dev/null)
case $(echo "$said" | tr -d ' \\n│') in
  *${ACCEPTED}*) echo "$1 $2" >>"$HOME/accepted" ;;
  *) echo "$said" | tee -a "$HOME/refused" >&2; exit 2 ;;
esac
exec ${program("fake_openshell.ts")} "$@"\n`;
  await using agent = await openTestAgent(
    `backend = "openshell"\nsandbox_image = "registry.example/img:1"\ntimeout = "1m"
     resources = { gpus = 2, cpu = "500m", memory = "1Gi" }
     [agent.openshell]
     endpoints = ["a.example.com:443:read-only:rest:enforce"]\nread_only_paths = ["/opt/data"]`,
    {
      files: { "bin/openshell": both, "home/refused": "" },
      env: ({ path }) => ({ FAKE_OPENSHELL: path("gateway") }),
    },
  );
  agent.write({ "gateway/image/claude": `#!/bin/sh\n${emit(claudeResult())}\n` });
  const turn = await agent.turn();
  assert.deepEqual([turn.ending, agent.read("home/refused")], ["done", ""], turn.note);
  for (const verb of ["create", "get", "upload", "exec", "download", "delete"]) {
    assert.match(agent.read("home/accepted"), new RegExp(`^sandbox ${verb}$`, "m"));
  }
  assert.match(agent.read("home/accepted"), /^logs /m);
  const { CreateSandbox } = gateway.calls;
  for (const part of ["registry.example/img:1", "500m", "1Gi", "/opt/data", "api.anthropic.com"]) {
    assert.ok(CreateSandbox.includes(part), `${part} is not in ${CreateSandbox}`);
  }
  assert.match(CreateSandbox, /a\.example\.com.{1,9}rest.{1,9}enforce.{1,9}read-only/);
});

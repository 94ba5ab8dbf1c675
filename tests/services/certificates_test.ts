// A company's own CA, put in the system's store as seen from a mount namespace.

import assert from "node:assert/strict";
import { playbookFiles, startController } from "../support/controller.ts";
import { crucible } from "../support/mod.ts";
import { privateAuthority } from "./support/certificates.ts";

Deno.test("a CA in the system's store is trusted, by a controller's runs too", async () => {
  await using authority = await privateAuthority(["127.0.0.1"]);
  const { cert, key } = authority;
  const asked = [];
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, cert, key, onListen() {} },
    (request) => (asked.push(new URL(request.url).pathname), Response.json({})),
  );
  const url = `https://127.0.0.1:${server.addr.port}`;
  const mount = 'mount --bind "$0" /etc/ssl/certs/ca-certificates.crt && exec "$@"';
  const wrapper = ["unshare", Deno.uid() === 0 ? "-m" : "-rm", "sh", "-c", mount, authority.file];
  const call = ["crux", "runs", "--url", url];

  assert.match((await crucible(call)).stderr, /certificate/i);
  const chosen = { DENO_TLS_CA_STORE: "mozilla" };
  assert.match((await crucible(call, { wrapper, env: chosen })).stderr, /certificate/i);
  assert.deepEqual(asked, []);
  await crucible(call, { wrapper });
  assert.deepEqual(asked.splice(0), ["/api/version"]);

  await using controller = await startController({ wrapper });
  const task = `command(name = "a", run = "printenv DENO_TLS_CA_STORE | grep -q system")`;
  await controller.admin.upload(
    "tls",
    playbookFiles(`workflow(type = "playbook", tasks = [${task}])`),
  );
  const run = await controller.admin.ended(await controller.admin.launch("tls"));
  assert.equal(run.status, "finished", run.reason);
});

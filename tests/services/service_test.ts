// The systemd unit and the TLS proxies of docs/controller.md, as that page gives them.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { ADMIN_TOKEN, packOf, playbookFiles, startController } from "../support/controller.ts";
import { ROOT } from "../support/files.ts";
import { freePort, scratch } from "../support/mod.ts";
import { daemon, debian, service } from "./support/daemon.ts";
import { sh } from "./support/install.ts";

const PAGE = Deno.readTextFileSync(join(ROOT, "docs/controller.md"));

function snippetWith(text) {
  const fences = [...PAGE.matchAll(/^```\w*\n(.*?)^```$/gms)].map(([, body]) => body);
  return fences.find((body) => body.includes(text));
}

/** Each writes its configuration for a loopback port and our certificate, and gives its command. */
const PROXIES = {
  nginx({ path, write }, port, upstream) {
    const server = snippetWith("proxy_pass").replace("443", `127.0.0.1:${port}`)
      .replaceAll("/etc/ssl/", `${path()}/`).replace("127.0.0.1:8870", upstream);
    const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
      .map((name) => `${name}_temp_path ${path(name)};`).join("");
    write({
      "nginx.conf": `daemon off; master_process off; pid ${path("pid")}; user root; events {}
        http { access_log off; ${folders} ${server} }`,
    });
    return ["/usr/sbin/nginx", "-e", "stderr", "-c", path("nginx.conf")];
  },
  caddy({ write }, port, upstream) {
    const site = snippetWith("reverse_proxy").replace("127.0.0.1:8870", upstream).replace(
      "crucible.example.com {",
      `localhost:${port} {\nbind 127.0.0.1\ntls crucible.crt crucible.key`,
    );
    write({ Caddyfile: `{\nadmin off\nauto_https off\n}\n${site}` });
    return ["caddy", "run"];
  },
};

function behind(proxy) {
  return service(async (stack) => {
    const folder = stack.use(scratch());
    const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost " +
      "-addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE " +
      "-keyout crucible.key -out crucible.crt";
    await sh(["openssl", ...request.split(" ")], { cwd: folder.dir });
    const port = freePort();
    const url = `https://localhost:${port}`;
    const { admin, url: own } = stack.use(
      await startController({ env: { CONTROLLER_PUBLIC_URL: url } }),
    );
    const client = stack.use(Deno.createHttpClient({ caCerts: [folder.read("crucible.crt")] }));
    const send = (path, init) => fetch(new URL(path, url), { client, redirect: "manual", ...init });
    await stack.use(daemon(proxy(folder, port, new URL(own).host), folder.dir))
      .ready(async () => (await (await send("/healthz")).json()).status === "ok");
    return { url, admin, send, folder };
  });
}

for (const [name, proxy] of Object.entries(PROXIES)) {
  Deno.test(`behind ${name}, people sign in, upload, follow a run and read its files`, async () => {
    await debian({ "nginx-light": "/usr/sbin/nginx", "caddy": "/usr/bin/caddy" });
    await using site = await behind(proxy);
    const { url, admin, send, folder } = site;

    const link = await admin.post("/sign-in-links", { login: "admin", existing: true });
    const signedIn = await send(link.url, { method: "POST", headers: { origin: url } });
    await signedIn.body?.cancel();
    const [cookie] = signedIn.headers.getSetCookie();
    assert.match(cookie, /; Secure/);
    const headers = { cookie: cookie.split(";")[0], origin: url };

    const body = await packOf(playbookFiles(
      `a = command(name = "a", run = "echo hi >a.txt", emits_files = ["a.txt"])
b = command(name = "b", run = "until [ -e ${
        folder.path("go")
      } ]; do sleep 0.05; done", depends_on = [a])
workflow(type = "playbook", tasks = [a, b])`,
      // Past the body limit that nginx has by default.
      { "filler.txt": randomBytes(2 << 20).toString("base64") },
    ));
    const upload = await send("/api/playbooks/big/pack", { method: "PUT", headers, body });
    assert.equal(upload.status, 201, await upload.text());

    // The run cannot end before its first result has come through, so nothing buffers the stream.
    const { id } = await admin.launch("big");
    const live = await send(`/api/runs/${id}/live`, { headers });
    let text = "";
    for await (const piece of live.body.pipeThrough(new TextDecoderStream())) {
      if ((text += piece).includes('"task_result"')) folder.write({ go: "" });
    }
    assert.match(text, /event: end\ndata: .*"status":"finished"/);

    const file = `/api/runs/${id}/files/a%2Fa.txt`;
    const bearer = { authorization: `Bearer ${ADMIN_TOKEN}` };
    assert.equal(await (await send(file, { headers: bearer })).text(), "hi\n");
    const foreign = await send(file, { headers: { ...headers, origin: "https://localhost" } });
    assert.match((await foreign.json()).error, /other sites/);
  });
}

Deno.test("systemd finds no fault in the unit", async () => {
  await debian({ systemd: "/usr/bin/systemd-analyze" });
  const unit = snippetWith("[Service]").replace("/usr/local/bin/crucible", Deno.execPath());
  await using folder = scratch({ "crucible.service": unit });
  const verify = 'systemd-analyze verify --recursive-errors=no "$0" 2>&1';
  assert.doesNotMatch(await sh(["sh", "-c", verify, folder.path("crucible.service")]), /crucible/);
});

// Registering from private remotes: Git's own backend behind TLS, and OpenSSH's server.

import assert from "node:assert/strict";
import { userInfo } from "node:os";
import { PACK } from "../controller/access/teams/support.ts";
import { assertRefused } from "../controller/catalog/secrets/support.ts";
import { startController } from "../support/controller.ts";
import { serveGit } from "../support/git_server.ts";
import { freePort, git, gitRepo, scratch } from "../support/mod.ts";
import { privateAuthority } from "./support/certificates.ts";
import { daemon, debian } from "./support/daemon.ts";
import { sh } from "./support/install.ts";

const TOKEN = "made-up-token-for-this-test";

Deno.test("registering from private remotes", async (t) => {
  await debian({ "openssh-server": "/usr/sbin/sshd", "openssh-client": "/usr/bin/ssh" });
  await using repo = gitRepo(PACK);
  const first = git(repo.dir, "rev-parse", "HEAD");
  git(repo.dir, "commit", "-q", "--allow-empty", "-m", "Later");
  await using folder = scratch();
  git(folder.dir, "clone", "-q", "--bare", repo.dir, "pack.git");

  await using authority = await privateAuthority(["127.0.0.1"]);
  const { cert, key } = authority;
  await using https = Deno.serve(
    { hostname: "127.0.0.1", port: 0, cert, key, onListen() {} },
    (request) => serveGit(request, folder.dir, TOKEN),
  );

  const port = freePort();
  for (const name of ["host", "client", "stranger"]) {
    await sh(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder.path(name)]);
  }
  folder.write({
    known_hosts: `[127.0.0.1]:${port} ${folder.read("host.pub")}`,
    authorized_keys: folder.read("client.pub"),
    sshd_config: `ListenAddress 127.0.0.1:${port}\nHostKey ${folder.path("host")}\nPidFile none
      AuthorizedKeysFile ${folder.path("authorized_keys")}\nStrictModes no
      AuthenticationMethods publickey\nDisableForwarding yes\nUsePAM ${
      Deno.uid() === 0 ? "yes" : "no"
    }\n`,
    ssh_config: `IdentityFile ${folder.path("client")}\nIdentitiesOnly yes\nBatchMode yes
      UserKnownHostsFile ${folder.path("known_hosts")}\n`,
  });
  if (Deno.uid() === 0) Deno.mkdirSync("/run/sshd", { recursive: true });
  await using sshd = daemon(
    ["/usr/sbin/sshd", "-De", "-f", folder.path("sshd_config")],
    folder.dir,
  );
  await sshd.ready(async () => !(await Deno.connect({ port })).close());

  await using controller = await startController({
    env: { GIT_SSL_CAINFO: authority.file, GIT_SSH_COMMAND: `ssh -F ${folder.path("ssh_config")}` },
  });
  const { admin } = controller;
  const ada = await controller.signIn("ada");
  const register = (who, body) => who.call("POST", "/playbooks", body);

  await t.step("a member registers a short commit id over HTTPS, with her own token", async () => {
    const repo = `https://127.0.0.1:${https.addr.port}/pack.git`;
    const source = { id: "over-https", repo, ref: first.slice(0, 7) };
    await assertRefused(register(ada, source), 422, /cannot fetch/);
    await ada.post("/secrets", { name: "git", value: TOKEN });
    const playbook = await ada.post("/playbooks", { ...source, secret: "git" });
    assert.equal(playbook.source.rev, first);
    assert.ok(!(JSON.stringify(playbook) + controller.process.output.stderr).includes(TOKEN));
  });

  await t.step("only an administrator registers over SSH, with the host's key", async () => {
    const repo = `ssh://${userInfo().username}@127.0.0.1:${port}${folder.path("pack.git")}`;
    const source = { id: "over-ssh", repo };
    await assertRefused(register(ada, source), 422, /only an administrator fetches over SSH/);
    await admin.post("/playbooks", source);
    assert.equal((await admin.ended(await admin.launch("over-ssh"))).status, "finished");
    folder.write({ authorized_keys: folder.read("stranger.pub") });
    await assertRefused(register(admin, source), 422, /Permission denied/);
  });
});

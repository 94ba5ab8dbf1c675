// Real toolchains in their usual homes, in a pack that lists no path and no host.

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { confinedFolder, confinedPlaybook } from "./support/confined.ts";
import { conda, sh } from "./support/install.ts";
import { under, USERS } from "./support/users.ts";

const [user] = USERS;
const { SSL_CERT_FILE } = Deno.env.toObject();

/** Runs `install` in the user's home, then `use` in a turn and in a task. Gives what both printed. */
async function printed({ install, path, env, files, prepare = "true", use }) {
  const pack = confinedPlaybook(
    `agent_cmd = "sh use.sh >PLAN_TASK_RESULT.json"
[workspace]\ninject = ${JSON.stringify(["use.sh", ...Object.keys(files)])}
prepare_cmd = "${prepare}"`,
    `turn = agent(name = "turn", prompt = "Work.")
task = command(name = "task", run = "sh use.sh", depends_on = [turn])`,
  );
  pack["use.sh"] = `set -e; said=$(${use}); echo "{\\"said\\": \\"$said\\"}"`;
  await using folder = await confinedFolder(user, under("pack", { ...pack, ...files }), {
    path,
    env: { ...SSL_CERT_FILE && { SSL_CERT_FILE }, ...env },
  });
  await folder.shell(`cd && ${install}`);
  const listing = () => folder.shell("cd && find . -type f -printf '%p %T@\\n' | sort");
  const before = await listing();
  const { code, output } = await folder.run("plan", "run");
  assert.equal(code, 0, output);
  assert.doesNotMatch(output, /the sandbox blocked/);
  assert.ok(await listing() === before, "the user's home folder changed");
  return folder.events("task_result")
    .map(({ output }) => output.said.replaceAll(folder.path("home"), "~"));
}

Deno.test("uv sets up with the Python that it manages", async () => {
  const prefix = dirname(await conda("python=3.12", "uv"));
  const python = `.local/share/uv/python/cpython-3.12.0-linux-${Deno.build.arch}-gnu`;
  const said = await printed({
    install: `mkdir -p .local/bin ${dirname(python)} && cp -R ${prefix} ${python} &&
      mv ${python}/bin/uv .local/bin`,
    path: ["home/.local/bin"],
    files: {
      "pyproject.toml": '[project]\nname = "mine"\nversion = "1"\nrequires-python = "==3.12.*"\n' +
        'dependencies = ["iniconfig==2.0.0"]\n',
    },
    prepare: "uv sync",
    use: "uv run python -c 'import iniconfig, sys; print(sys.base_prefix)'",
  });
  assert.deepEqual(said, [`~/${python}`, `~/${python}`]);
});

Deno.test("npm sets up with the Node of nvm", async () => {
  const prefix = dirname(await conda("nodejs=22"));
  const node = ".nvm/versions/node/v22";
  const said = await printed({
    install: `mkdir -p ${dirname(node)} && cp -R ${prefix} ${node}`,
    path: [`home/${node}/bin`],
    env: { SSL_CERT_DIR: "/etc/ssl/certs", NODE_EXTRA_CA_CERTS: SSL_CERT_FILE ?? "" },
    files: {
      "package.json": JSON.stringify({
        dependencies: { ms: "2.1.3" },
        scripts: { where: `node -p 'require("ms")("1s") + " " + process.execPath'` },
      }),
    },
    prepare: "npm install --no-audit",
    use: "npm run -s where",
  });
  assert.deepEqual(said, Array(2).fill(`1000 ~/${node}/bin/node`));
});

Deno.test("Node loads a proxy only where a host is listed, and is told what it cannot reach", async () => {
  const bin = await conda("nodejs=22");
  const run = async (toml) => {
    const pack = confinedPlaybook(
      `agent_cmd = "true"\n[workspace]\ninject = ["get.js"]\n${toml}`,
      'task = command(name = "task", run = "node get.js")',
    );
    pack["get.js"] = 'console.error("proxy:", process.env.NODE_USE_ENV_PROXY);\n' +
      'fetch("https://unlisted.invalid");';
    await using folder = await confinedFolder(user, under("pack", pack), { path: [bin] });
    const { output } = await folder.run("plan", "run");
    assert.match(output, /put hosts = \["unlisted.invalid"\] under/);
    return /proxy: (\w+)/.exec(output)[1];
  };
  assert.equal(await run(""), "undefined");
  assert.equal(await run('[confine]\nhosts = ["listed.invalid"]'), "1");
});

Deno.test("Go sets up from the user's module cache, with no registry to ask", async () => {
  const go = `${await sh(["go", "env", "GOROOT"])}/bin`;
  const said = await printed({
    install: `${go}/go mod download -modcacherw github.com/google/uuid@v1.6.0`,
    path: [go],
    env: { GOPROXY: "off", GOSUMDB: "off" },
    files: {
      "go.mod": "module mine\ngo 1.20\nrequire github.com/google/uuid v1.6.0\n",
      "mine.go": 'package mine\nimport _ "github.com/google/uuid"\n',
    },
    prepare: "go mod download github.com/google/uuid",
    use: "go list -deps . | grep google",
  });
  assert.deepEqual(said, Array(2).fill("github.com/google/uuid"));
});

import assert from "node:assert/strict";
import {
  describeExit,
  endLeftovers,
  lastLine,
  MAX_LINE,
  Processes,
} from "../../../../engine/base/process/mod.ts";
import { markedFamily } from "../../../../engine/base/process/leftovers.ts";
import { scratch, until } from "../../../support/mod.ts";

const env = { PATH: Deno.env.get("PATH") };
const processes = new Processes({ env });
const linuxOnly = { ignore: Deno.build.os !== "linux" };

function alive(pid) {
  try {
    if (Deno.build.os === "linux") return !/\) Z /.test(Deno.readTextFileSync(`/proc/${pid}/stat`));
    Deno.kill(pid, "SIGCONT");
    return true;
  } catch {
    return false;
  }
}
const pidIn = (folder, name = "pid") =>
  until(() => folder.exists(name) && Number(folder.read(name)));

Deno.test("a command gets only the given environment, and no ambient Git location", async () => {
  const own = new Processes({ env: { ...env, A: "1", GIT_DIR: "/elsewhere" } });
  const command = 'echo "$A,$B,$HOME,$GIT_DIR"; echo oops >&2; exit 2';
  const exit = await own.shell(command, { cwd: "/", env: { B: "2" } });
  assert.equal(exit.stdout, "1,2,,\n");
  assert.equal(describeExit(exit), "exit 2: oops");
  assert.equal((await own.shell('echo "$A"', { cwd: "/", clearEnv: true })).stdout, "\n");
});

Deno.test("P1: a task that ignores SIGTERM is killed with its children", async () => {
  const stop = new AbortController();
  const exit = await processes.shell("trap '' TERM; sleep 600 & echo $!; wait", {
    cwd: "/",
    signal: stop.signal,
    onLine: () => stop.abort(),
  });
  assert.equal(exit.ending, "aborted");
  await until(() => !alive(Number(exit.stdout)));
});

Deno.test("P1: a deadline fails a task even if it then exits 0", async () => {
  const exit = await processes.shell("trap 'exit 0' TERM; sleep 600 & wait", {
    cwd: "/",
    timeoutMs: 200,
  });
  assert.equal(exit.ending, "timeout");
  assert.notEqual(exit.code, 0);
  assert.match(describeExit(exit), /^timed out/);
});

Deno.test("P1: a child that holds stdout open does not outlive its task", async () => {
  const exit = await processes.shell("sleep 600 & echo $!", { cwd: "/" });
  assert.equal(exit.code, 0);
  await until(() => !alive(Number(exit.stdout)));
});

Deno.test("P1: nor does one that left the process group", linuxOnly, async () => {
  await using folder = scratch();
  const escape =
    "setsid sh -c 'echo $$ >pid; exec sleep 600' & until [ -s pid ]; do sleep 0.01; done";
  const sibling = processes.start(["sleep", "600"], { cwd: "/" });
  assert.equal((await processes.shell(escape, { cwd: folder.dir })).code, 0);
  assert(!alive(await pidIn(folder)));
  assert(alive(sibling.pid));
  assert.equal((await sibling.stop()).ending, "aborted");
});

Deno.test("P1: nor does a daemon that closed its output", linuxOnly, async () => {
  await using folder = scratch();
  const daemon = "(setsid sh -c 'echo $$ >pid; exec sleep 600' </dev/null >/dev/null 2>&1 &)";
  await processes.shell(`${daemon}; until [ -s pid ]; do sleep 0.01; done`, { cwd: folder.dir });
  assert(!alive(await pidIn(folder)));
});

/** A program that stands in for Crucible, with `Processes` in scope. */
function engine(folder, body) {
  const module = import.meta.resolve("../../../../engine/base/process/mod.ts");
  folder.write({
    "engine.js": `import { Processes } from "${module}";
      const env = ${JSON.stringify(env)}, cwd = ".";\n${body}`,
  });
  const args = ["run", "-Aq", "--no-config", "--no-lock", "engine.js"];
  return new Deno.Command(Deno.execPath(), { args, cwd: folder.dir, stdout: "piped" }).spawn();
}

Deno.test(
  "P2: children end with a killed engine, unless meant to outlive it",
  linuxOnly,
  async () => {
    await using folder = scratch();
    const child = engine(
      folder,
      `const sleeper = (name) => "sh -c 'echo $$ >" + name + "; exec sleep 600'";
    new Processes({ env, outlive: true }).shell(sleeper("lasting"), { cwd });
    const script = "setsid " + sleeper("daemon") + " & trap '' TERM; env -i " + sleeper("bare");
    new Processes({ env }).shell(script, { cwd });`,
    );
    const [lasting, ...others] = await Promise.all(
      ["lasting", "daemon", "bare"].map((name) => pidIn(folder, name)),
    );
    child.kill("SIGKILL");
    await child.output();
    await until(() => !others.some(alive));
    assert(alive(lasting));
    Deno.kill(lasting, "SIGKILL");
  },
);

Deno.test("P2: a child ends though the engine died as it started it", linuxOnly, async () => {
  await using folder = scratch();
  const child = engine(
    folder,
    `const script = "trap '' TERM; env -i sh -c 'echo $$ >bare; exec sleep 600'; :";
    new Processes({ env }).shell(script, { cwd });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);`,
  );
  const bare = await pidIn(folder, "bare");
  child.kill("SIGKILL");
  await child.output();
  await until(() => !alive(bare));
});

Deno.test("time that the engine was stopped counts neither for a timeout nor as duration", async () => {
  await using folder = scratch();
  const child = engine(
    folder,
    `const script = "kill -STOP $PPID; sleep 2.6; kill -CONT $PPID; sleep 0.1";
    console.log(JSON.stringify(await new Processes({ env }).shell("read go; " + script, {
      cwd, stdin: "go", timeoutMs: 2500,
    })));`,
  );
  const exit = JSON.parse(new TextDecoder().decode((await child.output()).stdout));
  assert.deepEqual([exit.ending, exit.slept, exit.durationMs < 2500], ["exited", true, true]);
});

Deno.test("where ps hides an environment, a marked process's family is found with it", () => {
  const table = `    1     0     1 /sbin/launchd
   20     1    20 -zsh
   21    20    20 git fetch MARK=1
   30     1    30 node server.js MARK=1
   31    30    31 /bin/sh -c work
   32    31    31 /bin/sleep 600
   33     1    30 /usr/bin/tail -f log`;
  assert.deepEqual(markedFamily(table, "MARK=").sort(), [21, 30, 31, 32, 33]);
});

Deno.test("P2: leftovers end by token, and a nested run spares its parent's", async () => {
  const [outer, inner] = [crypto.randomUUID(), crypto.randomUUID()];
  const parent = new Processes({ env, token: outer });
  const lines = (await parent.shell("env", { cwd: "/" })).stdout.trim().split("\n");
  const nested = new Processes({
    env: Object.fromEntries(lines.map((line) => line.split("="))),
    token: inner,
  });
  const start = (owner) => owner.start(["sleep", "600"], { cwd: "/" });
  const [parents, first] = [start(parent), start(nested)];
  assert.equal(await endLeftovers(inner), 1);
  await first.exit;
  assert(alive(parents.pid));
  const second = start(nested);
  assert.equal(await endLeftovers(outer), 2);
  await Promise.all([parents.exit, second.exit]);
});

Deno.test("a server outlives its command when asked, and may go on printing", async () => {
  await using folder = scratch();
  const own = new Processes({ env });
  const server =
    "(until [ -e go ]; do sleep 0.02; done; echo late; echo 1 >served; exec sleep 600) & echo $!";
  const exit = await own.shell(server, { cwd: folder.dir, keepBackground: true });
  folder.write({ go: "" });
  await pidIn(folder, "served");
  assert(await own.endLeftovers() >= 1);
  assert(!alive(Number(exit.stdout)));
});

Deno.test("P3: a 5 MB line and a 300 KB command arrive intact", async () => {
  const line = JSON.stringify({ text: '"é😀\\ '.repeat(500_000) });
  const seen = [];
  const exit = await processes.shell("echo before; cat; echo", {
    cwd: "/",
    stdin: line,
    onLine: (text) => seen.push(text),
  });
  assert(lastLine(exit.stdout) === line && seen[1] === line);
  const long = await processes.shell(`echo ${"x".repeat(300_000)}`, { cwd: "/" });
  assert.equal(long.stdout.length, 300_001);
});

Deno.test("a child need not read its input", async () => {
  assert.equal((await processes.shell("true", { cwd: "/", stdin: "x".repeat(1e6) })).code, 0);
});

Deno.test("P4: a flood leaves a bounded tail and a log that keeps its start and its end", async () => {
  await using folder = scratch();
  const options = { cwd: "/", logFile: folder.path("logs/a.log"), maxLogBytes: 1000 };
  const exit = await processes.shell("yes 123456789 | head -c 20000000; echo last", options);
  assert(exit.stdout.length < 2e6 && exit.stdout.endsWith("789\nlast\n"));
  const log = folder.read("logs/a.log");
  const [, notice, omitted] = log.match(
    /^(?:123456789\n){87}(\[log capped at 1000 bytes; (\d+) bytes .*\]\n)(?:123456789\n)+last\n$/,
  );
  assert.equal(log.length - notice.length + Number(omitted), 20_000_005);
  assert(log.length <= 1000);
  await processes.shell("seq 270", { ...options, logFile: folder.path("whole.log") });
  assert.equal(folder.read("whole.log").split("\n").length, 271);
});

Deno.test("P4: an endless line is cut, and bytes that are not UTF-8 are replaced", async () => {
  const seen = [];
  const command = "head -c 20000000 /dev/zero; printf '\\n\\377ok\\r\\nend'";
  await processes.shell(command, { cwd: "/", onLine: (line) => seen.push(line) });
  assert(seen[0].length < MAX_LINE && seen[0].endsWith("\0 [cut: the line is over 8 MiB]"));
  assert.deepEqual(seen.slice(1), ["\uFFFDok", "end"]);
});

Deno.test("P5: a script that cannot run gets its cause and fix", async () => {
  await using folder = scratch({
    "plain one.sh": "echo hi\n",
    "crlf.sh": "#!/bin/sh\r\nset -e\r\n",
    "lost.py": "#!/no/such/python\n",
    "env.py": "#!/usr/bin/env no-such-python\n",
    "fails.sh": "#!/bin/sh\nexit 127\n",
  });
  const hint = async (command) => (await processes.shell(command, { cwd: folder.dir })).hint;
  assert.match(
    await hint("A=1 './plain one.sh' x"),
    /not executable; run chmod \+x '\.\/plain one\.sh'/,
  );
  assert.match(await hint("true && ./crlf.sh"), /CRLF line ends; save it with LF/);
  assert.match(await hint("sh crlf.sh"), /CRLF/);
  assert.match(await hint("./lost.py"), /interpreter \/no\/such\/python, which is missing/);
  assert.match(await hint("./env.py"), /interpreter no-such-python/);
  assert.match(await hint("fails.sh"), /write it as \.\/fails\.sh/);
  assert.equal(await hint("./fails.sh"), undefined);
});

Deno.test("a failed spawn says what is missing", async () => {
  assert.match(
    describeExit(await processes.run(["no-such-tool"], { cwd: "/" })),
    /no-such-tool was not found/,
  );
  const exit = await processes.shell("true", { cwd: "/no/such/folder" });
  assert.deepEqual([exit.ending, exit.hint], [
    "spawn_failed",
    "the folder /no/such/folder does not exist",
  ]);
});

Deno.test("a listener that throws ends the command and fails the call", async () => {
  const onLine = () => assert.fail("disk full");
  await assert.rejects(processes.shell("echo a; sleep 600", { cwd: "/", onLine }), /disk full/);
});

Deno.test("lastLine skips blank lines and lines that fail the test", () => {
  assert.equal(lastLine("a\n b \r\n\n"), "b");
  assert.equal(lastLine("{a\nb\n", (line) => line.startsWith("{")), "{a");
  assert.equal(lastLine("\n\n"), undefined);
});

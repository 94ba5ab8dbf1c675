import assert from "node:assert/strict";
import { shellQuote } from "../../engine/base/text/format.ts";
import { BASE_ENV, CRUCIBLE, example, until } from "../support/mod.ts";
import { playbook } from "../support/playbook.ts";
import { apt, sh } from "./support/install.ts";

/** Runs Crucible in an 80 by 24 terminal of a tmux server of its own. */
async function inTerminal(folder, args, env = {}) {
  await apt("tmux");
  const { NO_COLOR: _, ...base } = BASE_ENV;
  const options = { cwd: folder.dir, clearEnv: true, env: { ...base, LANG: "C.UTF-8", ...env } };
  const tmux = (...words) =>
    sh(["tmux", "-u", "-f", "/dev/null", "-S", folder.path("tmux"), ...words], options);
  const script = `trap : INT; ${
    [...CRUCIBLE, ...args].map(shellQuote).join(" ")
  }; echo "exit $?"; exec cat`;
  await tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script);
  const screen = (...flags) => tmux("capture-pane", "-p", "-S", "-", ...flags);
  return {
    tmux,
    screen,
    shows: (pattern) =>
      until(async () => {
        const text = await screen();
        return pattern.test(text) && text;
      }, { what: String(pattern) }),
    [Symbol.asyncDispose]: () => tmux("kill-server"),
  };
}

const holding = () =>
  playbook(
    `
    first = command(name = "first", run = "echo '{}'")
    hold = command(name = "hold", run = "sh hold.sh", depends_on = [first])
  `,
    { "hold.sh": `printf 'busy \\033[2J\\033]0;owned\\007${"漢字".repeat(60)}\\n' >&2; sleep 600` },
  );

Deno.test("T2: the live view survives wide text, escapes, a resize and Ctrl-C", async () => {
  await using pack = holding();
  await using terminal = await inTerminal(pack, ["plan", "run", "--max-time", "10m"]);
  assert.match(await terminal.shows(/● hold .* busy \\u001b\[2J.*漢字.*…\n.* of 10m/), /✓ first/);
  assert.ok((await terminal.screen("-e")).includes("\x1b[32m"));
  await terminal.tmux("resize-window", "-x", "120", "-y", "30");
  await terminal.shows(/(漢字){12}/);
  await terminal.tmux("resize-window", "-x", "44", "-y", "20");
  await terminal.shows(/● hold .*…\n/);
  assert.equal((await terminal.tmux("capture-pane", "-p")).match(/of 2 tasks/g).length, 1);
  await terminal.tmux("send-keys", "C-c");
  await terminal.shows(/exit 130/);
  const end = await terminal.tmux("capture-pane", "-p", "-J", "-S", "-");
  assert.doesNotMatch(end, /●|漢|\^C/);
  assert.match(end, /first +pass[^]*crucible flow --out flow.html[^]*--resume/);
  assert.equal(await terminal.tmux("display", "-p", "#{cursor_flag} #{wrap_flag}"), "1 1");
  assert.notEqual(await terminal.tmux("display", "-p", "#{pane_title}"), "owned");
});

Deno.test("NO_COLOR leaves the live view without colour", async () => {
  await using pack = holding();
  await using terminal = await inTerminal(pack, ["plan", "run"], { NO_COLOR: "1" });
  await terminal.shows(/● hold .* busy/);
  assert.ok(!(await terminal.screen("-e")).includes("\x1b"));
  await terminal.tmux("send-keys", "C-c");
  await terminal.shows(/exit 130/);
});

Deno.test("a loop leaves its rows and a summary behind, and none of the live view", async () => {
  await using pack = example("demo");
  await using terminal = await inTerminal(pack, [
    "--manifest",
    "crucible.toml",
    "--iterations",
    "3",
  ]);
  const end = await terminal.shows(/exit \d/);
  assert.deepEqual(end.match(/^iter \d/gm), ["iter 0", "iter 1", "iter 2", "iter 3"]);
  assert.match(end, /result: commit [^]*crucible flow --out flow.html[^]*exit 0/);
  assert.doesNotMatch(end, /iteration \d of|spent \$/);
});

Deno.test("a playbook's rows fit 80 columns, and no word of a note is lost or split", async () => {
  await using pack = playbook(
    'talk = command(name = "talk", run = "cat ../said.json")',
    { "said.json": JSON.stringify({ status: "fail", note: "several words ".repeat(9) + "end" }) },
  );
  await using terminal = await inTerminal(pack, ["plan", "run"]);
  const end = await terminal.shows(/exit 3/);
  const [out, ...note] = end.match(/^ {4}\S.*/gm);
  assert.match(end, /^ {2}talk +fail +attempts=1 cost=\$0.0000$/m);
  assert.match(out, /^ {4}out=\{.{70}…$/);
  assert.equal(note.map((line) => line.trim()).join(" "), `(${"several words ".repeat(9)}end)`);
});

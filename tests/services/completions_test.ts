// Presses Tab in real shells, in a real terminal.

import { crucible, scratch, until } from "../support/mod.ts";
import { succeeds } from "../support/programs.ts";
import { apt } from "./support/install.ts";

const SHELLS = {
  bash: ["bash --norc", "source ./_crucible"],
  zsh: ["zsh -f", "fpath=($PWD $fpath); autoload -Uz compinit; compinit -u -D"],
  fish: ["fish --no-config", "set fish_autosuggestion_enabled 0; source ./_crucible"],
};

const CASES = [
  ["crucible compl", "crucible completions"],
  ["crucible plan reh", "crucible plan rehearse"],
  ["crucible plan rehearse --json --stu", "crucible plan rehearse --json --stubs"],
  ["crucible plan rehearse --stubs my", "crucible plan rehearse --stubs my\\ stubs.json"],
  ["crucible plan show --manifest=pa", "crucible plan show --manifest=pack.toml"],
  ["crucible plan show pa", "crucible plan show pack.toml"],
  ["crucible completions z", "crucible completions zsh"],
  ["crucible --iterat", "crucible --iterations"],
  ["crucible --manifest pack.toml --harness cod", "crucible --manifest pack.toml --harness codex"],
  ["crux --hel", "crux --help"],
];

for (const [shell, [start, load]] of Object.entries(SHELLS)) {
  Deno.test(`${shell} completes commands, flags, choices and files`, async () => {
    await apt("tmux", shell);
    await using folder = scratch({
      "_crucible": (await crucible(["completions", shell])).stdout,
      "my stubs.json": "",
      "pack.toml": "",
      "bin/crucible": "#!/bin/sh\n",
      "bin/crux": "#!/bin/sh\n",
    });
    const env = { HOME: folder.dir, PATH: `${folder.path("bin")}:${Deno.env.get("PATH")}` };
    const tmux = (...args) =>
      succeeds(["tmux", "-S", folder.path("socket"), ...args], { cwd: folder.dir, env });
    const shows = async (text) => {
      let screen;
      const found = async () => (screen = await tmux("capture-pane", "-p")).includes(text);
      await until(found, { timeoutMs: 30_000 }).catch(() => {
        throw new Error(`expected ${text} in:\n${screen.trim()}`);
      });
    };
    await tmux("new-session", "-d", "-x", "200", "-y", "50", start);
    try {
      await tmux("send-keys", `${load}; echo loa''ded`, "Enter");
      await shows("loaded");
      for (const [typed, completed] of CASES) {
        await tmux("send-keys", "C-u", "C-l", typed, "Tab");
        await shows(completed);
      }
    } finally {
      await tmux("kill-session");
    }
  });
}

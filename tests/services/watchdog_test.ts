// In a process namespace of its own, so that a watchdog that goes wrong harms nothing else.

import assert from "node:assert/strict";
import { apt } from "./support/install.ts";

Deno.test("the watchdog of an engine that dies at once ends nobody else's process", async () => {
  await apt("bubblewrap");
  const module = new URL("../../engine/base/process/watchdog.ts", import.meta.url);
  const engine =
    `import { watchdog } from "${module}"; watchdog(); Deno.kill(Deno.pid, "SIGKILL");`;
  const script = 'sleep 30 & "$0" eval "$1"; sleep 1; kill $! && echo alive';
  const { stdout } = await new Deno.Command("bwrap", {
    args: ["--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "sh", "-c", script]
      .concat(Deno.execPath(), engine),
  }).output();
  assert.equal(new TextDecoder().decode(stdout), "alive\n");
});

import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `condition` gives something truthy, and returns it. */
export async function until(condition, { what = String(condition), timeoutMs = 120_000 } = {}) {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 10; Date.now() < deadline; pause = Math.min(pause * 1.5, 250)) {
    const value = await condition();
    if (value) return value;
    await sleep(pause);
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** A loopback port that was free a moment ago. */
export function freePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

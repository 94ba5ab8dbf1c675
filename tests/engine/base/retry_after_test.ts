import assert from "node:assert/strict";
import { retryAfterMs } from "../../../engine/base/http/retry.ts";

Deno.test("Retry-After is seconds or a date, and anything else asks for nothing", () => {
  assert.deepEqual(["0", " 7 ", "1.5"].map(retryAfterMs), [0, 7000, 1500]);
  assert.equal(retryAfterMs("Sun, 06 Nov 1994 08:49:37 GMT"), 0);
  const inAnHour = retryAfterMs(new Date(Date.now() + 3600_000).toUTCString());
  assert.equal(Math.round(inAnHour / 600_000), 6);
  for (const bad of [null, "", "-5", "soon", "Infinity"]) {
    assert.equal(retryAfterMs(bad), undefined);
  }
});

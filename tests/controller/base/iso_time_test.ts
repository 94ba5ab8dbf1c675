import assert from "node:assert/strict";
import { isoTime } from "../../../controller/base/store/database.ts";

Deno.test("a time from Postgres reads the same in every zone and at every precision", () => {
  for (const fraction of ["", ".5", ".05", ".123", ".999999"]) {
    const expected = new Date(`2026-03-01T00:30:09${fraction}Z`).toISOString();
    assert.equal(isoTime(`2026-03-01 00:30:09${fraction}+00`), expected);
    assert.equal(isoTime(`2026-02-28 19:30:09${fraction}-05`), expected);
    assert.equal(isoTime(`2026-03-01 06:00:09${fraction}+05:30`), expected);
  }
});

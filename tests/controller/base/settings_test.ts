import assert from "node:assert/strict";
import { readConfig } from "../../../controller/base/config.ts";
import { nextSlot } from "../../../controller/runs/schedules/fire.ts";

Deno.test("a controller needs no configuration", () => {
  assert.partialDeepStrictEqual(readConfig({ HOME: "/home/ana" }), {
    dataDir: "/home/ana/.local/share/crucible",
    address: { hostname: "127.0.0.1", port: 8870 },
    maxConcurrent: 2,
    dailyCeilingUsd: 50,
  });
});

Deno.test("a bad setting is refused by its name", () => {
  const bad = {
    CONTROLLER_API_ADDR: "localhost",
    CONTROLLER_PUBLIC_URL: "https://example.com/crucible",
    CONTROLLER_DAILY_COST_CEILING_USD: "$5",
    CONTROLLER_MAX_CONCURRENT_RUNS: "-1",
    CONTROLLER_PLAYBOOK_MAX_TIME: "soon",
    CONTROLLER_LOCAL_ISOLATION: "yes",
  };
  for (const [name, value] of Object.entries(bad)) {
    assert.throws(() => readConfig({ HOME: "/", [name]: value }), new RegExp(`${name}: `));
  }
});

Deno.test("a schedule keeps its local time when the clocks change", () => {
  const next = (cron, after) => nextSlot(cron, "Europe/Paris", new Date(after));
  assert.equal(next("0 9 * * *", "2027-03-27T07:00Z"), "2027-03-27T08:00:00.000Z");
  assert.equal(next("0 9 * * *", "2027-03-27T08:00Z"), "2027-03-28T07:00:00.000Z");
  // 02:30 does not come in spring and comes twice in autumn; each of those days gets one run.
  assert.match(next("30 2 * * *", "2027-03-27T12:00Z"), /^2027-03-28/);
  const first = next("30 2 * * *", "2027-10-30T12:00Z");
  assert.match(first, /^2027-10-31/);
  assert.match(next("30 2 * * *", Date.parse(first) + 5000), /^2027-11-01/);
});

Deno.test("a schedule that cannot fire is refused with the reason", () => {
  const refused = (cron, zone, reason) =>
    assert.throws(() => nextSlot(cron, zone, new Date()), reason);
  refused("* * * * * *", "UTC", /five fields/);
  refused("61 * * * *", "UTC", /is not valid/);
  refused("0 0 30 2 *", "UTC", /never comes round/);
  refused("0 0 * * *", "Mars/Olympus", /not a time zone/);
});

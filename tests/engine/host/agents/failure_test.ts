import assert from "node:assert/strict";
import { classify, isNotice } from "../../../../engine/host/agents/failure.ts";

const NOW = Date.parse("2026-12-25T20:00:00Z");

Deno.test("M4: a quota's reset time is read in the ways that providers write it", () => {
  for (
    const [message, time] of [
      ["Claude AI usage limit reached|1798236000", "2026-12-25T22:00:00Z"],
      ["You've hit your limit · resets 3am (Europe/Oslo)", "2026-12-26T02:00:00Z"],
      ["5-hour limit reached, resets 4:30pm (America/New_York)", "2026-12-25T21:30:00Z"],
      ["Weekly limit reached, resets Jan 2 at 9am (UTC)", "2027-01-02T09:00:00Z"],
      [
        "You've hit your usage limit. Try again in 1 day 2 hours 5 minutes.",
        "2026-12-26T22:05:00Z",
      ],
      ["Rate limit reached. Please try again in 1m30s.", "2026-12-25T20:01:30Z"],
      ["quota exceeded; resets at 2026-12-26T01:00:00Z", "2026-12-26T01:00:00Z"],
    ]
  ) {
    const retryAt = Date.parse(time);
    assert.deepEqual(classify(message, "error", NOW), { ending: "transport", message, retryAt });
  }
});

Deno.test("an error is fatal only when another try cannot help", () => {
  for (
    const [message, ending] of [
      ["Invalid API key · Please run /login", "fatal"],
      ["Credit balance is too low", "fatal"],
      ["429 insufficient_quota", "fatal"],
      ["stream disconnected before completion", "transport"],
      ["503 from http://127.0.0.1:40311/v1, try again later", "transport"],
      ["limit reached, resets 3pm (Not/AZone)", "error"],
      ["the tests failed", "error"],
    ]
  ) assert.equal(classify(message, "error", NOW).ending, ending, message);
});

Deno.test("an answer that only mentions a limit is no notice", () => {
  assert.ok(isNotice("API Error: 529 Overloaded"));
  assert.ok(!isNotice("I fixed the handler for 'usage limit reached' errors."));
  assert.ok(!isNotice("API error handling now retries twice."));
});

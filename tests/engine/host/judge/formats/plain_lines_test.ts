import assert from "node:assert/strict";
import { plainLines } from "../../../../../engine/host/judge/formats/mod.ts";

Deno.test("output is read as a terminal would leave it", () => {
  for (
    const [text, lines] of [
      ["", []],
      ["\uFEFFa\r\n\r\nb\r\r\n", ["a", "", "b"]],
      ["\x1b[1;32mok\x1b[0m\x1b(B \x1b[?25h1", ["ok 1"]],
      ["a long progress line\rdone\n", ["done"]],
      ["result\r", ["result"]],
      ["50%\x1b[2Kdone", ["done"]],
      ["50%\x1b[1Gdone", ["done"]],
      ["50%\r\x1b[K\n", [""]],
      ["50%\x1b[Kdone\x1b[K\n", ["50%", "done"]],
      ["a \x1b[31m\x1b[Kmatch\x1b[m\x1b[K here", ["a match here"]],
      ["kept\none\ntwo\n\x1b[2A\x1b[Jnew\n", ["kept", "new"]],
      ["\x1b[9Atop", ["top"]],
      ["wait |\b/\bok", ["wait ok"]],
      ["\x1b]0;title\x07\x1b]8;;file:///a\x1b\\link\x1b]8;;\x1b\\", ["link"]],
    ]
  ) assert.deepEqual(plainLines(text), lines, JSON.stringify(text));
});

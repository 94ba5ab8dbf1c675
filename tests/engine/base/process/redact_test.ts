import assert from "node:assert/strict";
import { Processes, redactor } from "../../../../engine/base/process/mod.ts";
import { LineBlocks } from "../../../../engine/base/process/output.ts";
import { scratch } from "../../../support/mod.ts";

const SECRET = 'pä"ss/w\\ord';

Deno.test("T4: a secret is masked in lines, the log and the captured output", async () => {
  await using folder = scratch();
  const processes = new Processes({ env: { S: SECRET }, redact: redactor([SECRET]) });
  const seen = [];
  const options = { cwd: "/", logFile: folder.path("log"), onLine: (line) => seen.push(line) };
  const exit = await processes.shell('printf "%s\\n" "$S"; printf "%s\\n" "$S" >&2', options);
  assert.deepEqual([exit.stdout, exit.stderr, folder.read("log"), seen], [
    "***\n",
    "***\n",
    "***\n***\n",
    ["***", "***"],
  ]);
});

Deno.test("T4: a secret is masked wherever the pipe splits it", () => {
  const bytes = new TextEncoder().encode(`a\nkey=${SECRET}!`);
  for (let cut = 0; cut <= bytes.length; cut++) {
    let text = "";
    const blocks = new LineBlocks(redactor([SECRET]), (block) => text += block);
    blocks.write(bytes.subarray(0, cut));
    blocks.write(bytes.subarray(cut));
    blocks.end();
    assert.equal(text, "a\nkey=***!");
  }
});

Deno.test("T4: escaped spellings and single lines of a key file are masked", () => {
  const redact = redactor([SECRET, "first-line\nsecond-line\n", "", "1"]);
  assert.equal(redact(JSON.stringify(SECRET)), '"***"');
  assert.equal(redact(JSON.stringify(JSON.stringify(SECRET))), '"\\"***\\""');
  assert.equal(redact(JSON.stringify(SECRET).replace("ä", "\\u00e4")), '"***"');
  assert.equal(redact(`?k=${encodeURIComponent(SECRET)}`), "?k=***");
  assert.equal(redact("1 second-line"), "1 ***");
});

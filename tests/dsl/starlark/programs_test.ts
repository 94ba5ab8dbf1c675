import assert from "node:assert/strict";
import { SourceError } from "../../../dsl/errors.ts";
import { programsIn, run, thrownBy } from "./support.ts";

// In testdata/, `### text` on a line means: the program fails on this line, saying this.
const folder = new URL("testdata/", import.meta.url);

for (const { name } of Deno.readDirSync(folder)) {
  Deno.test(`each program in ${name} passes, or fails where and as it says`, () => {
    for (const { text } of programsIn(new URL(name, folder))) {
      const mark = text.match(/ ### (.*)/);
      if (!mark) {
        run(text);
        continue;
      }
      const line = text.slice(0, mark.index).split("\n").length;
      const error = thrownBy(() => run(text.replace(mark[0], "")));
      assert.ok(error instanceof SourceError, `${name}:${line}: got ${error}`);
      assert.ok(error.reason.includes(mark[1]), `${name}:${line}: got ${error.reason}`);
      assert.equal(error.location.line, line, error.message);
    }
  });
}

import assert from "node:assert/strict";
import { UserError } from "../../../dsl/errors.ts";
import { Builtin, HostValue } from "../../../dsl/starlark/mod.ts";
import { run, thrownBy } from "./support.ts";

class Tracked extends HostValue {
  type = "tracked";
  constructor(text) {
    super();
    this.text = text;
  }
  attribute(name) {
    if (name === "upper") throw new UserError("no methods on tracked text");
    return name === "origin" ? "user" : undefined;
  }
  attributeNames = () => ["origin"];
  identity = () => this.text;
  repr = () => this.text;
  derive = (text) => new Tracked(text);
  add = (other, side) => new Tracked(side === "left" ? this.text + other : other + this.text);
}

const names = { t: new Tracked("T") };

Deno.test("a host value has its own type, attributes, equality and +", () => {
  run(
    `assert_eq([type(t), t.origin, dir(t), hasattr(t, "upper")], ["tracked", "user", ["origin"], False])
assert_eq("<" + t + ">", "<T>")
assert_eq({"T": 1}[t], 1)`,
    { names },
  );
  assert.throws(() => run("t.orign", { names }), /did you mean "origin"/);
  assert.throws(() => run("t.upper()", { names }), /main.star:1:3: no methods on tracked text/);
});

Deno.test("text made from a tracked value is tracked, however deep the value lies", () => {
  for (const text of ["str(t)", "repr([{1: (t,)}])", "'%s' % [t]", "'{a}'.format(a = {t: 1})"]) {
    assert.ok(run(text, { names }).result.value instanceof Tracked, text);
  }
  assert.equal(run("'{1}'.format(t, 'x')", { names }).result.value, "x");
});

Deno.test("a saved call can blame a keyword or a value later, with the call chain", () => {
  let saved;
  const keep = new Builtin("keep", (call) => (saved = call, null));
  const files = { "lib.star": "def make():\n    keep(1, size = 'big', **{'z': 0})" };
  run('load("lib.star", "make")\nmake()', { names: { keep }, files });
  assert.equal(
    saved.valueSite("size").error("too big").message,
    `lib.star:2:20: too big
    2 |     keep(1, size = 'big', **{'z': 0})
      |                    ^^^^^
  in make, called from main.star:2:1`,
  );
  const sites = [saved.site, saved.valueSite(0), saved.keywordSite("size"), saved.keywordSite("z")];
  assert.deepEqual(sites.map((site) => site.location.column), [5, 10, 13, 29]);
});

Deno.test("a predeclared name keeps its value until the file rebinds it", () => {
  const score = new Builtin("score", () => 1n);
  const text = "a = score()\nif a:\n    score = score() + 1\n(a, score)";
  assert.deepEqual(run(text, { names: { score } }).result.value.items, [1n, 2n]);
});

Deno.test("the host can explain an undefined name", () => {
  const hint = (name) => name === "propose" ? "only loops have it" : undefined;
  assert.equal(
    thrownBy(() => run("propose()", { hint })).reason,
    'undefined name "propose"; only loops have it',
  );
});

Deno.test("a file is loaded once, frozen, and exports only its own public names", () => {
  const files = {
    base: "items = [[]]\n_secret = 1\ndef add(x, seen = []): seen.append(x)",
    lib: 'load("base", "items")\nsame = items',
  };
  const inspected = [];
  const inspect = (file) => inspected.push(file.source.file);
  run('load("lib", "same")\nload("base", x = "items")\nassert_eq(x, same)', { files, inspect });
  assert.deepEqual(inspected, ["lib", "base"]);
  const refuses = (text, message) => assert.throws(() => run(text, { files }), message);
  refuses('load("base", "items")\nitems[0].append(1)', /frozen list/);
  refuses('load("base", "add")\nadd(1)', /base:3:\d+: cannot change a frozen list/);
  refuses('load("lib", "items")', /lib does not define "items"/);
  refuses('load("base", "itmes")', /did you mean "items"/);
  refuses('load("base", "_secret")', /private/);
});

Deno.test("a load cycle is an error that names its files", () => {
  const files = { a: 'load("b", "x")', b: 'load("a", "x")' };
  assert.throws(
    () => run('load("a", "x")', { files }),
    /load cycle: a -> b -> a[^]*in b, loaded from a:1:6/,
  );
});

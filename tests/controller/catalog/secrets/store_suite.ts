// What every secret store must do.

import assert from "node:assert/strict";

export async function storeSuite(t, store) {
  await t.step("the latest value is read back, whatever text it is", async () => {
    assert.equal(await store.read("user:ada/token"), undefined);
    const values = ["one", '{"a": "\\u0000"}', "\uFEFF café 🔑\r\n\n", "12", "x".repeat(65_536)];
    for (const value of values) {
      await store.write("user:ada/token", value);
      assert.equal(await store.read("user:ada/token"), value);
    }
  });

  await t.step("locations that are alike stay apart", async () => {
    const locations = ["user:a+b@example.com/key", "user:a/key", "team:a/key", "user:a/key.1"]
      .concat("user:a/KEY", "user:a/__proto__");
    await Promise.all(locations.map((location) => store.write(location, `at ${location}`)));
    for (const location of locations) assert.equal(await store.read(location), `at ${location}`);
  });

  await t.step("removing takes every version, and may be repeated", async () => {
    for (const value of ["first", "second"]) await store.write("user:ada/gone", value);
    await store.write("user:ada/gone.too", "stays");
    for (const _ of [1, 2]) await store.remove("user:ada/gone");
    assert.equal(await store.read("user:ada/gone"), undefined);
    assert.equal(await store.read("user:ada/gone.too"), "stays");
    await store.write("user:ada/gone", "again");
    assert.equal(await store.read("user:ada/gone"), "again");
  });

  await t.step("of writes at once, one wins whole", async () => {
    const values = [..."abcdefgh"].map((letter) => letter.repeat(1000));
    await Promise.all(values.map((value) => store.write("user:ada/raced", value)));
    assert.ok(values.includes(await store.read("user:ada/raced")));
  });
}

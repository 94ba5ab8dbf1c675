import assert from "node:assert/strict";
import { matchRoute } from "../../ui/kit/route.ts";

const ROUTES = ["/", "/schedules/new", "/schedules/:id"].map((path) => ({ path }));

Deno.test("the first route that fits wins, with its parts decoded", () => {
  const match = (address) => {
    const found = matchRoute(ROUTES, address);
    return found && [found.route.path, found.params];
  };
  assert.deepEqual(match("/"), ["/", {}]);
  assert.deepEqual(match("/schedules/new/"), ["/schedules/new", {}]);
  assert.deepEqual(match("/schedules/a%2Fb%23c"), ["/schedules/:id", { id: "a/b#c" }]);
  assert.deepEqual(match("/schedules/100%"), ["/schedules/:id", { id: "100%" }]);
  assert.equal(match("/schedules"), undefined);
  assert.equal(match("/schedules/a/b"), undefined);
});

import { ceilingHolds } from "./ceiling.ts";
import { startInProcess } from "./support.ts";

Deno.test("a team's daily ceiling holds under concurrent launches, and holds up nobody else", async () => {
  await using server = await startInProcess();
  await ceilingHolds([server]);
});

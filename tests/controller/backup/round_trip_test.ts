import { connectDatabase } from "../../../controller/store/open.ts";
import { scratch } from "../../support/mod.ts";
import { roundTrip } from "./cases.ts";

Deno.test("a backup moves one embedded database to another", async (t) => {
  await using from = scratch();
  await using to = scratch();
  await using source = await connectDatabase({ dataDir: from.dir });
  await using target = await connectDatabase({ dataDir: to.dir });
  await roundTrip(t, source, target);
});

import { connectDatabase } from "../../../../controller/base/store/open.ts";
import { dataFolder } from "../../../support/controller.ts";
import { roundTrip } from "./cases.ts";

Deno.test("a backup moves one embedded database to another", async (t) => {
  await using from = await dataFolder();
  await using to = await dataFolder();
  await using source = await connectDatabase({ dataDir: from.dir });
  await using target = await connectDatabase({ dataDir: to.dir });
  await roundTrip(t, source, target);
});

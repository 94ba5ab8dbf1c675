import { storeSuite } from "./store_suite.ts";

Deno.test("the controller keeps its state in the embedded database", (t) => storeSuite(t));

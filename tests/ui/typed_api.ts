// Never run: `deno task check` fails if one of these mistakes compiles.

import { api, useData } from "../../ui/kit/mod.ts";

export async function mistakes(id: string): Promise<unknown[]> {
  const run = await api.get("/runs/{id}", { id });
  return [
    run.cost_usd satisfies number,
    // @ts-expect-error: no such field in the reply
    run.cost,
    // @ts-expect-error: no such path
    api.get("/run/{id}", { id }),
    // @ts-expect-error: no such method on this path
    api.delete("/runs/{id}", { id }),
    // @ts-expect-error: a required field is missing
    api.post("/playbooks/{id}/launch", { id }),
    // @ts-expect-error: no such field in the input
    api.put("/teams/{id}/ceiling", { id, dollars: 1 }),
    // @ts-expect-error: a field of the wrong type
    useData("/runs", { status: "asleep" }),
    // @ts-expect-error: a run cannot be transferred
    api.put("/runs/{id}/owner", { id, owner: "team:a" }),
  ];
}

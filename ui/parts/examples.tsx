import type { VNode } from "preact";
import { Action, api, Loaded, navigate, path, Prose, useData } from "../kit/mod.ts";

/** They call no model, so this is never spent. */
const MAX_COST = 1;

/** The bundled examples, or `only` some of them, each a click from running. */
export function Examples({ only }: { only?: string[] }): VNode {
  return (
    <Loaded data={useData("/examples")}>
      {({ items }) => (
        <div class="tiles">
          {items.filter(({ name }) => only?.includes(name) ?? true).map(({ name, description }) => (
            <article key={name} class="tile">
              <h2>{name}</h2>
              <p class="muted">
                <Prose text={description} />
              </p>
              <Action
                label={`Run ${name}`}
                class={name === only?.[0] ? "primary" : undefined}
                run={() => runExample(name)}
              />
            </article>
          ))}
        </div>
      )}
    </Loaded>
  );
}

async function runExample(name: string): Promise<void> {
  const { id, awaits_approval } = await api.post("/examples/{name}/register", { name });
  if (awaits_approval) return navigate(path`/playbooks/${id}`);
  const run = await api.post("/playbooks/{id}/launch", { id, max_cost: MAX_COST });
  navigate(path`/runs/${run.id}`);
}

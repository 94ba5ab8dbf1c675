import type { VNode } from "preact";
import type { PlaybookDetail } from "../../../controller/api/types.ts";
import { path, sentence, useData, withQuery } from "../../kit/mod.ts";

const LACKS = {
  unbound: "is not bound",
  stale: "was bound to an earlier version of this pack",
  lapsed: "is bound to one whose owner no longer allows it",
};

/** What to know before a launch: the compiler's warnings, and the secrets it would lack. */
export function Warnings({ playbook }: { playbook: PlaybookDetail }): VNode {
  const { id, warnings } = playbook;
  const needs = useData("/playbooks/{id}/secrets", { id });
  const tab = (tab: string) => withQuery(path`/playbooks/${id}`, { tab });
  const lacking = needs.value?.items.filter(({ state }) => state !== "bound") ?? [];
  return (
    <>
      {playbook.awaits_approval && (
        <p class="callout warn">
          This pack leaves confinement, and cannot be launched until an administrator approves it.
          {" "}
          <a href={tab("exposure")}>See its exposure</a>
        </p>
      )}
      {warnings.map((warning) => <p key={warning} class="callout warn">{sentence(warning)}</p>)}
      {lacking.map(({ name, state }) => (
        <p key={name} class="callout warn">
          The secret <code>{name}</code> {LACKS[state as keyof typeof LACKS]}.{" "}
          <a href={tab("secrets")}>Bind it</a>
        </p>
      ))}
    </>
  );
}

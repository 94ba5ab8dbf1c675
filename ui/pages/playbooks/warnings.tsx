import type { VNode } from "preact";
import type { PlaybookDetail } from "../../../controller/api/types.ts";
import { sentence, useData, withQuery } from "../../kit/mod.ts";

/** What to know before a launch: the compiler's warnings, and the secrets it would lack. */
export function Warnings({ playbook }: { playbook: PlaybookDetail }): VNode {
  const { id, secrets, warnings } = playbook;
  const needs = useData("/playbooks/{id}/secrets", secrets.length > 0 ? { id } : null);
  const lacking = needs.value?.items.filter(({ state }) => state !== "bound") ?? [];
  return (
    <>
      {warnings.map((warning) => <p key={warning} class="callout warn">{sentence(warning)}</p>)}
      {lacking.map(({ name, state }) => (
        <p key={name} class="callout warn">
          The secret <code>{name}</code>{" "}
          {state === "stale" ? "was bound to an earlier version of this pack" : "is not bound"}.
          {" "}
          <a href={withQuery("/secrets", { playbook: id })}>Bind it</a>
        </p>
      ))}
    </>
  );
}

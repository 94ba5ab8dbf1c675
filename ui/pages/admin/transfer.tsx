// Giving something to another owner, once its consequences have been shown.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Transferred } from "../../../controller/api/types.ts";
import { api, Form, navigate, notify, sentence, type Values, who } from "../../kit/mod.ts";
import { ADMIN_TEAM, PrincipalFields, typedPrincipal } from "./parts/principals.tsx";

interface Props {
  collection: "playbooks" | "secrets" | "providers" | "repos";
  id: string;
}

export function TransferForm({ collection, id }: Props): VNode {
  const [preview, setPreview] = useState<Transferred>();
  if (preview) return <Confirmation collection={collection} {...preview} />;
  async function review(values: Values): Promise<void> {
    const owner = typedPrincipal(values, "owner");
    setPreview(await api.get(`/${collection}/{id}/transfer`, { id, owner }));
  }
  return (
    <Form submit="Continue" onSubmit={review} stayOpen>
      <PrincipalFields name="owner" kinds={["team", "user"]} />
      <p class="muted">
        Choose yourself or a team of yours; an administrator may choose anyone. You see what would
        move before anything does.
      </p>
    </Form>
  );
}

function Confirmation({ collection, id, owner, moves, drops, keeps }: Props & Transferred): VNode {
  async function transfer(): Promise<void> {
    await api.put(`/${collection}/{id}/owner`, { id, owner });
    notify(`It now belongs to ${who(owner)}.`);
    // Its page may be out of the giver's reach now.
    navigate(`/${collection}`);
  }
  const lists = Object.entries({ "Goes with it": moves, "Ends": drops, "Stays": keeps });
  const isOffer = owner === ADMIN_TEAM && ["playbooks", "providers"].includes(collection);
  return (
    <Form submit="Transfer" onSubmit={transfer} danger={drops.length > 0}>
      <p>
        It goes to {who(owner)}
        {isOffer && ", which puts it on offer to everyone"}. Only the new owner can give it back.
      </p>
      {lists.filter(([, things]) => things.length > 0).map(([title, things]) => (
        <div key={title}>
          <h3>{title}</h3>
          <ul aria-label={title}>{things.map((it) => <li key={it}>{sentence(it)}</li>)}</ul>
        </div>
      ))}
    </Form>
  );
}

// Who owns something and who else may use it, for the page of anything that can be shared.

import type { VNode } from "preact";
import type { Share } from "../../../controller/api/types.ts";
import {
  Action,
  actionsColumn,
  api,
  type Column,
  DialogButton,
  Field,
  Form,
  Loaded,
  Quiet,
  Section,
  Table,
  Tag,
  Time,
  useData,
  useMay,
  type Values,
  who,
} from "../../kit/mod.ts";
import { ADMIN_TEAM, Principal, PrincipalFields, typedPrincipal } from "./parts/principals.tsx";
import { TransferForm } from "./transfer.tsx";

const READS = ["viewer", "Viewer: reads it"] as const;
const ROLES = {
  playbooks: [
    READS,
    ["launcher", "Launcher: also launches it"],
    ["editor", "Editor: also updates its pack and its bindings"],
  ],
  runs: [READS],
  secrets: [
    ["viewer", "Viewer: sees that it exists"],
    ["editor", "Editor: also uses, binds and changes it"],
  ],
  providers: [["viewer", "Viewer: launches with it"], ["editor", "Editor: also changes it"]],
  repos: [READS, ["editor", "Editor: also changes it"]],
} as const;

const TYPES = {
  playbooks: "playbook",
  runs: "run",
  secrets: "secret",
  providers: "model_provider",
  repos: "repo",
} as const;

interface Shared {
  collection: keyof typeof ROLES;
  id: string;
}

export function Sharing({ collection, id, owner }: Shared & { owner: string }): VNode {
  const may = useMay(TYPES[collection], id);
  const mayShare = may("share");
  const isOnOffer = owner === ADMIN_TEAM && ["playbooks", "providers"].includes(collection);
  // Anyone else would be refused, and each refusal is an entry in the audit log.
  const shares = useData(`/${collection}/{id}/shares`, mayShare ? { id } : null);
  const actions = (
    <>
      <DialogButton label="Share" class="small">
        <ShareForm id={id} collection={collection} />
      </DialogButton>
      {collection !== "runs" && may("transfer") && (
        <DialogButton label="Transfer" class="small" title="Give it to another owner">
          <TransferForm id={id} collection={collection} />
        </DialogButton>
      )}
    </>
  );
  return (
    <Section title="Access" actions={mayShare && actions}>
      <p>
        Owned by <Principal name={owner} />
        {isOnOffer && ", which puts it on offer to everyone"}.{" "}
        {mayShare === false && <Quiet>Only an owner sees and changes who it is shared with.</Quiet>}
        {shares.value?.items.length === 0 && !isOnOffer && <Quiet>Not shared with anyone.</Quiet>}
      </p>
      {mayShare && (
        <Loaded data={shares}>
          {({ items }) => (
            <Table items={items} columns={shareColumns({ collection, id })} empty={null} />
          )}
        </Loaded>
      )}
    </Section>
  );
}

function shareColumns({ collection, id }: Shared): Column<Share>[] {
  return [
    { title: "Shared with", class: "grow", cell: ({ grantee }) => <Principal name={grantee} /> },
    { title: "Role", cell: ({ role }) => <Tag>{role}</Tag> },
    { title: "Ends", cell: (share) => <Ending {...share} /> },
    actionsColumn(({ grantee }) => (
      <Action
        key={grantee}
        label="Stop sharing"
        class="small"
        run={() => api.delete(`/${collection}/{id}/shares/{grantee}`, { id, grantee })}
        done={`No longer shared with ${who(grantee)}.`}
      />
    )),
  ];
}

function Ending({ expires_at }: Share): VNode {
  if (!expires_at) return <Quiet>never</Quiet>;
  return (
    <>
      {Date.parse(expires_at) <= Date.now() && <Tag tone="warn">expired</Tag>}{" "}
      <Time at={expires_at} />
    </>
  );
}

function ShareForm({ collection, id }: Shared): VNode {
  function share(values: Values): Promise<unknown> {
    const expires_at = values.expires_at && new Date(`${values.expires_at}T23:59:59`).toJSON();
    const grantee = typedPrincipal(values, "grantee");
    return api.put(`/${collection}/{id}/shares/{grantee}`, {
      id,
      grantee,
      role: values.role,
      expires_at,
    });
  }
  return (
    <Form submit="Share" onSubmit={share}>
      <PrincipalFields name="grantee" kinds={["user", "team", "group"]} />
      <Field name="role" label="Role" options={ROLES[collection]} />
      <Field name="expires_at" label="Last day" type="date" hint="Leave it empty for no end." />
    </Form>
  );
}

import type { VNode } from "preact";
import type { SecretDetail } from "../../../../controller/api/types.ts";
import {
  api,
  Confirm,
  DialogButton,
  Facts,
  Loaded,
  Page,
  type Params,
  path,
  Section,
  Tag,
  Time,
  useData,
  useMay,
} from "../../../kit/mod.ts";
import { AuditTable } from "../audit/table.tsx";
import { Sharing } from "../sharing.tsx";
import { Bindings } from "./bindings.tsx";
import { EditForm, RotateForm } from "./forms.tsx";
import { KINDS, VISIBILITIES } from "./words.ts";

export function SecretPage({ id }: Params): VNode {
  const data = useData("/secrets/{id}", { id }, { every: 10_000 });
  const secret = data.value;
  return (
    <Page
      title={secret?.name ?? "Secret"}
      up={["/secrets", "Secrets"]}
      about={secret?.description}
      badge={secret && <Tag>version {secret.version}</Tag>}
      actions={secret && <Actions {...secret} />}
    >
      <Loaded data={data}>{(secret) => <Body {...secret} />}</Loaded>
    </Page>
  );
}

function Body(secret: SecretDetail): VNode {
  const providers = secret.providers.map((id) => (
    <a key={id} class="spaced" href={path`/providers/${id}`}>{id}</a>
  ));
  return (
    <>
      <Facts
        of={{
          "Kind": KINDS[secret.kind],
          "Given to": VISIBILITIES[secret.visibility],
          "Kept in": secret.store === "vault" ? "Vault" : "The database, encrypted",
          "Value set": <Time at={secret.rotated_at ?? secret.created_at} />,
          "Key of": providers.length > 0 && providers,
        }}
      />
      <Bindings {...secret} />
      <Sharing collection="secrets" id={secret.id} owner={secret.owner} />
      <Section title="Changes and uses">
        <AuditTable
          path="/secrets/{id}/audit"
          query={{ id: secret.id }}
          empty="Nothing has been recorded"
        />
      </Section>
    </>
  );
}

function Actions(secret: SecretDetail): VNode {
  const may = useMay("secret", secret.id);
  const remove = () => api.delete("/secrets/{id}", { id: secret.id });
  return (
    <>
      {may("rotate") && (
        <DialogButton label="Rotate" class="primary" title={`Give ${secret.name} a new value`}>
          <RotateForm {...secret} />
        </DialogButton>
      )}
      {may("update") && (
        <DialogButton label="Edit" title={`Edit ${secret.name}`}>
          <EditForm {...secret} />
        </DialogButton>
      )}
      {may("delete") && (
        <Confirm
          label="Delete"
          title={`Delete ${secret.name}?`}
          run={remove}
          leaveTo="/secrets"
          done="Deleted."
        >
          Its value is destroyed. This cannot be undone.
        </Confirm>
      )}
    </>
  );
}

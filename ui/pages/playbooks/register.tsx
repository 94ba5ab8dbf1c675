import type { VNode } from "preact";
import type { Input, Playbook } from "../../../controller/api/types.ts";
import {
  api,
  Empty,
  Field,
  Form,
  May,
  navigate,
  Page,
  path,
  Section,
  Tabs,
  useQuery,
  type Values,
} from "../../kit/mod.ts";
import { Examples } from "../../parts/examples.tsx";
import { OwnerField } from "../admin/parts/principals.tsx";

export function RegisterPage(): VNode {
  const { from, update } = useQuery();
  const refusal = (
    <Empty title="You may not register a pack">
      This controller's rules do not let you. Ask an administrator to add it.
    </Empty>
  );
  return (
    <Page
      title={update ? `Update ${update}` : "Register a pack"}
      up={["/playbooks", "Playbooks"]}
      about="A pack is a folder with a crucible.toml. One that leaves confinement needs an administrator's approval."
    >
      <May verb="create" type="playbook" otherwise={refusal}>
        <Tabs
          param="from"
          tabs={[["", "From Git"], ["upload", "Upload"], ["example", "Examples"]]}
        />
        {from === "example" ? <Examples /> : (
          <div class="narrow">
            <Section>{from === "upload" ? <Upload /> : <FromGit />}</Section>
          </div>
        )}
      </May>
    </Page>
  );
}

function FromGit(): VNode {
  const query = useQuery();
  const register = async (values: Input<"POST /playbooks">) =>
    show(await api.post("/playbooks", { ...values, ...target(values, query.update) }));
  return (
    <Form submit={query.update ? "Update" : "Register"} onSubmit={register}>
      <Naming />
      <Field name="repo" label="Repository" required initial={query.repo} hint="its Git URL" />
      <div class="fields">
        <Field name="ref" label="Branch, tag or commit" placeholder="HEAD" initial={query.ref} />
        <Field name="path" label="Folder" placeholder="the top" initial={query.path} />
      </div>
      <Field
        name="secret"
        label="Secret"
        hint="for a private repository: the secret with its login"
      />
    </Form>
  );
}

function Upload(): VNode {
  const { update } = useQuery();
  async function upload({ pack, ...values }: Values): Promise<void> {
    const input = { ...values, ...target(values, update) };
    show(await api.put("/playbooks/{id}/pack", input, { upload: pack }));
  }
  return (
    <Form submit={update ? "Update" : "Register"} onSubmit={upload}>
      <Naming />
      <Field
        name="pack"
        label="Archive"
        type="file"
        required
        hint={<code>tar -czf pack.tar.gz -C FOLDER .</code>}
      />
    </Form>
  );
}

function Naming(): VNode {
  const { update, description } = useQuery();
  return (
    <>
      {update
        ? (
          <p class="callout">
            Its schedules run the new pack, and its secrets must be bound again.
          </p>
        )
        : (
          <>
            <Field name="id" label="Name" required hint="lower-case letters, digits and hyphens" />
            <OwnerField />
          </>
        )}
      <Field name="description" label="Description" initial={description} />
    </>
  );
}

/** Only a playbook's own "Update" replaces it. */
function target({ id }: Values, update?: string): { id: string; replace: boolean } {
  return { id: update ?? id, replace: update !== undefined };
}

function show({ id }: Playbook): void {
  navigate(path`/playbooks/${id}`);
}

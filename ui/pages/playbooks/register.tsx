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

export function RegisterPage(): VNode {
  const { from } = useQuery();
  const refusal = (
    <Empty title="You may not register a pack">
      A pack is code that the controller runs. Ask an administrator to add it.
    </Empty>
  );
  return (
    <Page
      title="Register a pack"
      up={["/playbooks", "Playbooks"]}
      about="A pack is a folder with a crucible.toml. Registering a name again updates it."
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
    show(await api.post("/playbooks", values));
  return (
    <Form submit="Register" onSubmit={register}>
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
  const upload = async ({ id, pack, description }: Values) =>
    show(await api.put("/playbooks/{id}/pack", { id, description }, { upload: pack }));
  return (
    <Form submit="Register" onSubmit={upload}>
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
  const { id, description } = useQuery();
  return (
    <>
      <Field
        name="id"
        label="Name"
        required
        initial={id}
        hint="lower-case letters, digits and hyphens"
      />
      <Field name="description" label="Description" initial={description} />
    </>
  );
}

function show({ id }: Playbook): void {
  navigate(path`/playbooks/${id}`);
}

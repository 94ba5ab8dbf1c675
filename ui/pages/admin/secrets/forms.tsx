// A value goes one way: from these forms to the controller.

import type { VNode } from "preact";
import type { Secret } from "../../../../controller/api/types.ts";
import { api, bytes, Field, Form, invalid, notify, type Values, who } from "../../../kit/mod.ts";
import { KINDS, VISIBILITIES } from "./words.ts";
import { OwnerField } from "../parts/principals.tsx";

const MAX_VALUE_KIB = 64;

interface NewSecretProps {
  name?: string;
  /** Left out, the form asks. */
  owner?: Secret["owner"];
  onCreated(secret: Secret): unknown;
}

export function NewSecretForm({ name, owner, onCreated }: NewSecretProps): VNode {
  async function create({ value, file, name, ...secret }: Values): Promise<void> {
    const body = { owner, ...secret, name, value: await readValue({ value, file }) };
    await onCreated(await api.post("/secrets", body));
  }
  return (
    <Form submit="Store" onSubmit={create}>
      <div class="fields">
        <Field name="name" label="Name" placeholder="deploy-token" initial={name} required />
        <Field name="kind" label="Kind" options={Object.entries(KINDS)} />
      </div>
      <ValueFields />
      <AboutFields />
      {owner
        ? <p class="muted">It will belong to {who(owner)}.</p>
        : <OwnerField least="maintainer" />}
    </Form>
  );
}

export function RotateForm({ id }: Secret): VNode {
  async function rotate(values: Values): Promise<void> {
    const body = { value: await readValue(values) };
    const { version } = await api.post("/secrets/{id}/rotate", { ...body, id });
    notify(`Rotated to version ${version}.`);
  }
  return (
    <Form submit="Rotate" onSubmit={rotate}>
      <p class="muted">Runs get the new value from their next start.</p>
      <ValueFields />
    </Form>
  );
}

export function EditForm(secret: Secret): VNode {
  return (
    <Form
      submit="Save"
      onSubmit={(values) => api.put("/secrets/{id}", { ...values, id: secret.id })}
    >
      <AboutFields {...secret} />
    </Form>
  );
}

function AboutFields({ description, visibility }: Partial<Secret>): VNode {
  return (
    <>
      <Field
        name="visibility"
        label="Given to"
        options={Object.entries(VISIBILITIES)}
        initial={visibility}
        hint="An agent can repeat whatever it is given."
      />
      <Field name="description" label="What it is for" initial={description} keepEmpty />
    </>
  );
}

/** A masked textarea, because a password input drops the line breaks of a pasted key. */
function ValueFields(): VNode {
  return (
    <div class="stack masked">
      <Field name="value" label="Value" type="code" rows={2} hint="Nobody can read it back." />
      <Field name="file" label="Or read it from a file" type="file" />
    </div>
  );
}

async function readValue({ value, file }: Values): Promise<string> {
  if (value && file) throw invalid("value", "give a value or a file, and not both");
  if (value) return value;
  if (!file) throw invalid("value", "type a value, or choose a file");
  if (file.size > MAX_VALUE_KIB * 1024) {
    throw invalid("file", `the file has ${bytes(file.size)}; the limit is ${MAX_VALUE_KIB} KiB`);
  }
  const content = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(content);
  } catch {
    throw invalid("file", "the file is not UTF-8 text; save it as that, or encode it with base64");
  }
}

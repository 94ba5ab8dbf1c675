import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Provider, Secret } from "../../../../controller/api/types.ts";
import {
  api,
  Field,
  Form,
  Loaded,
  navigate,
  path,
  useAll,
  type Values,
  who,
} from "../../../kit/mod.ts";
import { HARNESSES, KINDS, PROTOCOLS, RATES } from "./words.ts";

/** Registers a provider, or replaces the settings of `before`. */
export function ProviderForm({ before }: { before?: Provider }): VNode {
  const secrets = useAll("/secrets");
  const [kind, setKind] = useState<string>(before?.kind ?? "anthropic");

  async function save(
    { id = before?.id, kind, secret_name: key, models = "", ...values }: Values,
  ): Promise<void> {
    const [secret_owner, secret_name] = key?.split(" ") ?? [];
    const body = {
      ...values,
      id,
      kind,
      secret_owner,
      secret_name,
      models: models.match(/[^\s,]+/g) ?? [],
    };
    if (before) await api.put("/providers/{id}", { ...body, enabled: before.enabled });
    else navigate(path`/providers/${(await api.post("/providers", body)).id}`);
  }
  return (
    <Loaded data={secrets}>
      {(secrets) => (
        <Form submit={before ? "Save" : "Register"} onSubmit={save}>
          <div class="fields">
            {!before && <Field name="id" label="Id" placeholder="anthropic" required />}
            <Field name="display_name" label="Name in forms" initial={before?.display_name} />
            <Field
              name="kind"
              label="Kind"
              options={Object.entries(KINDS)}
              initial={kind}
              onInput={setKind}
            />
          </div>
          {kind === "custom" && <EndpointFields {...before} />}
          <div class="fields">
            {kind !== "vertex" && <KeyField secrets={secrets} before={before} />}
            <Field
              name="harness"
              label="Harness"
              options={[["", "The pack's own"], ...Object.entries(HARNESSES)]}
              initial={before?.harness}
            />
          </div>
          <ModelFields {...before} />
        </Form>
      )}
    </Loaded>
  );
}

function EndpointFields({ endpoint, protocol }: Partial<Provider>): VNode {
  const example = "https://models.example.com/v1";
  return (
    <div class="fields">
      <Field name="endpoint" label="Endpoint" placeholder={example} initial={endpoint} required />
      <Field
        name="protocol"
        label="Protocol"
        options={Object.entries(PROTOCOLS)}
        initial={protocol}
      />
    </div>
  );
}

/** Its value is the secret's owner and name, with a space between. */
function KeyField({ secrets, before }: { secrets: Secret[]; before?: Provider }): VNode {
  const keys = secrets.filter(({ kind }) => kind === "inference_api_key" || kind === "opaque");
  // An editor may not be able to read the present key, and must still be able to keep it.
  const present = before?.secret_name && { owner: before.secret_owner!, name: before.secret_name };
  const options = new Map(
    [...present ? [present] : [], ...keys]
      .map(({ owner, name }) => [`${owner} ${name}`, `${name} (${who(owner)})`]),
  );
  return (
    <Field
      name="secret_name"
      label="API key"
      options={[["", "None: the run's own login"], ...options]}
      initial={present && `${present.owner} ${present.name}`}
      hint={
        <>
          One of your <a href="/secrets">secrets</a>.
        </>
      }
    />
  );
}

function ModelFields({ default_model, models, price }: Partial<Provider>): VNode {
  return (
    <>
      <div class="fields">
        <Field name="default_model" label="Default model" initial={default_model} />
        <Field
          name="models"
          label="Models to suggest"
          initial={models?.join(", ")}
          hint="With commas between them."
        />
      </div>
      <fieldset class="group">
        <legend>
          Price{" "}
          <span class="muted">in dollars per million tokens, for a model of unknown price</span>
        </legend>
        <div class="fields">
          {RATES.map(([rate, label]) => (
            <Field
              key={rate}
              name={`price.${rate}`}
              label={label}
              type="number"
              initial={price?.[rate]}
            />
          ))}
        </div>
      </fieldset>
    </>
  );
}

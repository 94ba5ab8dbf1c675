import type { VNode } from "preact";
import type { Provider } from "../../../../controller/api/types.ts";
import {
  Action,
  api,
  Confirm,
  DialogButton,
  Empty,
  Facts,
  Loaded,
  Page,
  type Params,
  Section,
  Tag,
  Time,
  useAll,
  useMay,
} from "../../../kit/mod.ts";
import { Sharing } from "../sharing.tsx";
import { ProviderForm } from "./form.tsx";
import { HARNESSES, KINDS, PROTOCOLS, RATES } from "./words.ts";

export function ProviderPage({ id }: Params): VNode {
  const data = useAll("/providers");
  const provider = data.value?.find((provider) => provider.id === id);
  const state = provider?.enabled
    ? <Tag tone="good">enabled</Tag>
    : <Tag tone="warn">disabled</Tag>;
  return (
    <Page
      title={provider?.display_name ?? id}
      up={["/providers", "Providers"]}
      badge={provider && state}
      actions={provider && <Actions {...provider} />}
    >
      <Loaded data={data}>
        {() =>
          !provider
            ? <Empty title="Not found">There is no provider "{id}".</Empty>
            : (
              <div class="columns level">
                <Settings {...provider} />
                <Sharing collection="providers" id={id} owner={provider.owner} />
              </div>
            )}
      </Loaded>
    </Page>
  );
}

function Settings(provider: Provider): VNode {
  const { price, default_model, endpoint, protocol, harness } = provider;
  const rates = RATES.filter(([rate]) => price?.[rate] !== undefined)
    .map(([rate, label]) => `$${price![rate]} ${label.toLowerCase()}`);
  return (
    <Section title="Settings">
      <Facts
        stacked
        of={{
          "Id": <code>{provider.id}</code>,
          "Kind": KINDS[provider.kind],
          "Endpoint": endpoint && <code>{endpoint}</code>,
          "Protocol": protocol && PROTOCOLS[protocol],
          "API key": provider.secret_name ?? "None: runs use their own login",
          "Roles": provider.roles.join(", "),
          "Harness": harness && HARNESSES[harness],
          "Default model": default_model && <code>{default_model}</code>,
          "Suggested models": provider.models.join(", "),
          "Per million tokens": rates.join(", "),
          "Changed": <Time at={provider.updated_at} />,
        }}
      />
    </Section>
  );
}

function Actions(provider: Provider): VNode {
  const { id, enabled } = provider;
  const may = useMay("model_provider", id);
  const remove = () => api.delete("/providers/{id}", { id });
  return (
    <>
      {may("update") && (
        <>
          <DialogButton label="Edit" title={`Edit ${id}`} wide>
            <ProviderForm before={provider} />
          </DialogButton>
          <Action
            label={enabled ? "Disable" : "Enable"}
            run={() => api.post(`/providers/{id}/${enabled ? "disable" : "enable"}`, { id })}
          />
        </>
      )}
      {may("delete") && (
        <Confirm
          label="Delete"
          title={`Delete ${id}?`}
          run={remove}
          leaveTo="/providers"
          done="Deleted."
        >
          Launches can no longer name it. Its key stays among the secrets.
        </Confirm>
      )}
    </>
  );
}

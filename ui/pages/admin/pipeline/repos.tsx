import type { VNode } from "preact";
import type { Input, Repo } from "../../../../controller/api/types.ts";
import { plural } from "../../../../engine/base/text/format.ts";
import {
  Action,
  api,
  type Column,
  Confirm,
  Empty,
  Facts,
  Field,
  FormButton,
  Loaded,
  May,
  nameColumn,
  notify,
  Page,
  PagedTable,
  type Params,
  path,
  Quiet,
  Section,
  sentence,
  Tag,
  Time,
  useAll,
  useMay,
  type Values,
  withQuery,
} from "../../../kit/mod.ts";
import { Principal } from "../parts/principals.tsx";
import { Sharing } from "../sharing.tsx";
import { PayerField, repositoryName } from "./fields.tsx";
import { REFRESH_MS } from "./gate.tsx";

const COLUMNS: Column<Repo>[] = [
  nameColumn("Repository", ({ id, error, label }) => ({
    name: id,
    href: path`/repos/${id}`,
    about: error ?? (label && `Labelled ${label}`),
  })),
  { title: "State", cell: (repo) => <State {...repo} /> },
  {
    title: "Pull requests",
    class: "one-line",
    cell: ({ pr_repo }) => pr_repo ?? <Quiet>none</Quiet>,
  },
  { title: "Owner", class: "one-line", cell: ({ owner }) => <Principal name={owner} /> },
  { title: "Last look", cell: ({ polled_at }) => <Time at={polled_at} /> },
];

export function ReposPage(): VNode {
  function watch({ id, pr_repo, ...rest }: Values): Promise<unknown> {
    const names = { id: repositoryName(id), pr_repo: pr_repo && repositoryName(pr_repo) };
    return api.post("/repos", { ...rest, ...names });
  }
  const empty = (
    <Empty title="No repository is watched">
      Watch one to import its open issues.
    </Empty>
  );
  return (
    <Page
      title="Repositories"
      about="The GitHub repositories whose open issues come into the pipeline."
      actions={
        <May verb="create" type="repo">
          <FormButton label="Watch a repository" class="primary" submit="Watch" onSubmit={watch}>
            <Field name="id" label="Repository" placeholder="owner/name" required />
            <RepoFields />
            <PayerField />
          </FormButton>
        </May>
      }
    >
      <Section>
        <PagedTable path="/repos" every={REFRESH_MS} columns={COLUMNS} empty={empty} />
      </Section>
    </Page>
  );
}

export function RepoPage({ id }: Params): VNode {
  const data = useAll("/repos", { every: REFRESH_MS });
  const repo = data.value?.find((repo) => repo.id === id.toLowerCase());
  return (
    <Page
      title={id}
      up={["/repos", "Repositories"]}
      badge={repo && <State {...repo} />}
      actions={repo && <Actions {...repo} />}
    >
      {repo?.error && <p class="callout bad">{sentence(repo.error)}</p>}
      <Loaded data={data}>
        {() =>
          !repo
            ? <Empty title="Not found">This repository is not watched.</Empty>
            : (
              <div class="columns level">
                <Section title="Settings">
                  <Facts
                    stacked
                    of={{
                      "Imports": repo.label ? `Issues labelled ${repo.label}` : "Every open issue",
                      "Pull requests": repo.pr_repo ?? "None are opened",
                      "Last look": <Time at={repo.polled_at} />,
                    }}
                  />
                </Section>
                <Sharing collection="repos" id={repo.id} owner={repo.owner} />
              </div>
            )}
      </Loaded>
    </Page>
  );
}

function State({ paused, error }: Repo): VNode {
  if (paused) return <Tag tone="warn">paused</Tag>;
  return error ? <Tag tone="bad">failing</Tag> : <Tag tone="good">watched</Tag>;
}

function RepoFields({ label, pr_repo }: Partial<Repo>): VNode {
  return (
    <>
      <Field name="label" label="Only issues labelled" placeholder="any label" initial={label} />
      <Field
        name="pr_repo"
        label="Open pull requests in"
        placeholder="owner/name"
        initial={pr_repo}
        hint="The repository itself, or a fork. Without one, runs open none."
      />
    </>
  );
}

function Actions(repo: Repo): VNode {
  const { id, paused } = repo;
  const may = useMay("repo", id);
  const change = (fields: Omit<Input<"PUT /repos/{id}">, "id">) =>
    api.put("/repos/{id}", { ...fields, id });
  const save = ({ label = null, pr_repo = null }: Values) =>
    change({ label, pr_repo: pr_repo && repositoryName(pr_repo) });
  async function unpark(): Promise<void> {
    const { unparked } = await api.post("/repos/{id}/unpark", { id });
    notify(`Unparked ${plural(unparked.length, "issue")}.`);
  }
  const remove = () => api.delete("/repos/{id}", { id });
  return (
    <>
      <a class="button" href={withQuery("/issues", { repo: id })}>Its issues</a>
      {may("update") && (
        <>
          <FormButton label="Edit" title={`Edit ${id}`} submit="Save" onSubmit={save}>
            <RepoFields {...repo} />
          </FormButton>
          <Action label={paused ? "Resume" : "Pause"} run={() => change({ paused: !paused })} />
          <Confirm
            label="Retry failures"
            class=""
            title="Unpark the issues that kept failing?"
            run={unpark}
          >
            Open issues that were parked for failing five times are tried again, which costs money.
            Those that a person parked, or whose run failed, stay parked.
          </Confirm>
        </>
      )}
      {may("delete") && (
        <Confirm label="Stop watching" title={`Stop watching ${id}?`} run={remove} leaveTo="/repos">
          The issues that were imported stay.
        </Confirm>
      )}
    </>
  );
}

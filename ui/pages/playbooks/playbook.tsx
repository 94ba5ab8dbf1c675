import type { VNode } from "preact";
import type { PackSource, PlaybookDetail } from "../../../controller/api/types.ts";
import {
  api,
  apiUrl,
  Confirm,
  Facts,
  Loaded,
  Page,
  type Params,
  path,
  Prose,
  Section,
  Tabs,
  Time,
  useData,
  useMay,
  useQuery,
  who,
  withQuery,
} from "../../kit/mod.ts";
import { Files, type ListedFile } from "../../parts/files.tsx";
import { Sharing } from "../admin/sharing.tsx";
import { Launches } from "../launches/launches.tsx";
import { Schedules } from "../schedules/list.tsx";
import { LaneTag } from "./list.tsx";
import { Overview } from "./overview.tsx";
import { PlaybookNeeds } from "../admin/secrets/needs.tsx";
import { PlaybookBindings } from "../admin/secrets/bindings.tsx";
import { Exposure } from "./exposure.tsx";

const TABS: [string, string][] = [
  ["", "Overview"],
  ["source", "Source"],
  ["runs", "Runs"],
  ["schedules", "Schedules"],
  ["secrets", "Secrets"],
  ["exposure", "Exposure"],
  ["access", "Access"],
];

export function PlaybookPage({ id }: Params): VNode {
  const data = useData("/playbooks/{id}", { id }, { every: 10_000 });
  const playbook = data.value;
  return (
    <Page
      title={id}
      up={["/playbooks", "Playbooks"]}
      badge={playbook && <LaneTag playbook={playbook} />}
      about={playbook?.description && <Prose text={playbook.description} />}
      actions={playbook && <Actions playbook={playbook} />}
    >
      <Loaded data={data}>{(playbook) => <Body playbook={playbook} />}</Loaded>
    </Page>
  );
}

function Body({ playbook }: { playbook: PlaybookDetail }): VNode {
  const { tab } = useQuery();
  const { id, owner, source, updated_at } = playbook;
  return (
    <>
      <Facts
        of={{ owner: who(owner), from: sourceText(source), updated: <Time at={updated_at} /> }}
      />
      <Tabs param="tab" tabs={TABS} also={{ file: null, task: null }} />
      {!tab && <Overview playbook={playbook} />}
      {tab === "source" && (
        <Section>
          <Files files={sourceFiles(playbook)} />
        </Section>
      )}
      {tab === "runs" && <Launches playbook={id} />}
      {tab === "schedules" && <Schedules playbook={id} />}
      {tab === "secrets" && (
        <>
          <PlaybookNeeds playbook={id} />
          <PlaybookBindings id={id} />
        </>
      )}
      {tab === "exposure" && <Exposure id={id} />}
      {tab === "access" && <Sharing collection="playbooks" id={id} owner={owner} />}
    </>
  );
}

function Actions({ playbook: { id, description, source } }: { playbook: PlaybookDetail }): VNode {
  const may = useMay("playbook", id);
  const origin = source.kind === "git"
    ? { repo: source.repo, ref: source.ref, path: source.path }
    : { from: "upload" };
  const remove = () => api.delete("/playbooks/{id}", { id });
  return (
    <>
      {may("delete") && (
        <Confirm
          label="Remove"
          title={`Remove ${id}?`}
          run={remove}
          leaveTo="/playbooks"
          done={`Removed ${id}.`}
        >
          Its schedules, bindings, shares and provider defaults go with it. Its runs stay.
        </Confirm>
      )}
      {may("update") && source.kind !== "example" && (
        <a class="button" href={withQuery("/register", { update: id, description, ...origin })}>
          Update
        </a>
      )}
      {may("schedule") && <a class="button" href={path`/playbooks/${id}/schedule`}>Schedule</a>}
      {may("launch") && <a class="button primary" href={path`/playbooks/${id}/launch`}>Launch</a>}
    </>
  );
}

function sourceText(source: PackSource): string {
  if (source.kind === "optimize") {
    return `proposed for ${source.repo} at ${source.rev.slice(0, 10)}`;
  }
  if (source.kind !== "git") return source.kind === "upload" ? "an upload" : "a bundled example";
  return `${[source.repo, source.path].filter(Boolean).join(", ")} at ${source.rev.slice(0, 10)}`;
}

/** The workflow first, then the manifest. */
function sourceFiles({ id, files }: PlaybookDetail): ListedFile[] {
  const rank = (name: string) => name.endsWith(".star") ? 0 : name === "crucible.toml" ? 1 : 2;
  return files.toSorted((a, b) => rank(a.path) - rank(b.path))
    .map(({ path: name, size }) => ({
      name,
      size,
      url: apiUrl("/playbooks/{id}/files/{path}", { id, path: name }),
    }));
}

// Where runs go, and the images that they may use.

import type { VNode } from "preact";
import type { CatalogImage, ClusterStatus } from "../../../../controller/api/types.ts";
import { digestLabel } from "../../../../engine/base/text/format.ts";
import {
  type Column,
  Empty,
  Loaded,
  nameColumn,
  Section,
  sentence,
  Table,
  Tag,
  useData,
} from "../../../kit/mod.ts";

const CLUSTER_COLUMNS: Column<ClusterStatus>[] = [
  nameColumn("Cluster", (it) => ({
    name: it.name,
    tag: it.default && <Tag>default</Tag>,
    about: it.problem,
  })),
  { title: "Namespace", class: "one-line", cell: ({ namespace }) => namespace },
  { title: "Pods", class: "number", cell: ({ pods }) => pods },
  {
    title: "State",
    cell: ({ reachable }) =>
      reachable ? <Tag tone="good">reachable</Tag> : <Tag tone="bad">unreachable</Tag>,
  },
];

const IMAGE_COLUMNS: Column<CatalogImage>[] = [
  nameColumn("Image", ({ image, capabilities }) => ({
    name: image,
    tag: !capabilities && <Tag tone="warn">no label</Tag>,
    about: Object.entries(capabilities?.predicates ?? {}).map((it) => it.join(" ")).join(", "),
  })),
  {
    title: "Digest",
    class: "tight",
    cell: ({ pinned }) => <code title={pinned}>{digestLabel(pinned.split("@")[1])}</code>,
  },
];

export function Clusters(): VNode {
  const data = useData("/clusters", {}, { every: 30_000 });
  const empty = <Empty title="No clusters">Runs are processes on the controller's own host.</Empty>;
  return (
    <Section title="Clusters">
      <Loaded data={data}>
        {({ items }) => <Table items={items} columns={CLUSTER_COLUMNS} empty={empty} />}
      </Loaded>
    </Section>
  );
}

export function Images(): VNode {
  const empty = (
    <Empty title="No images in the catalog">
      <p>
        It lists the tags of the repositories in <code>CONTROLLER_IMAGE_CATALOG_REPOS</code>.
      </p>
    </Empty>
  );
  return (
    <Section title="Sandbox images">
      <Loaded data={useData("/images", {}, { every: 30_000 })}>
        {({ items, problems }) => (
          <>
            {problems.map((text) => <p key={text} class="callout bad">{sentence(text)}</p>)}
            <Table items={items} columns={IMAGE_COLUMNS} empty={empty} />
          </>
        )}
      </Loaded>
    </Section>
  );
}

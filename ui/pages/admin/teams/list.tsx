import type { VNode } from "preact";
import type { Input, Team } from "../../../../controller/api/types.ts";
import {
  api,
  type Column,
  Empty,
  Field,
  FormButton,
  nameColumn,
  navigate,
  Page,
  PagedTable,
  path,
  Quiet,
  Section,
  Tag,
} from "../../../kit/mod.ts";
import { dollars } from "../../../../engine/base/text/format.ts";

const COLUMNS: Column<Team>[] = [
  nameColumn("Team", ({ id, name }) => ({
    name,
    href: path`/teams/${id}`,
    about: name !== id && id,
  })),
  { title: "Your role", cell: ({ role }) => role ? <Tag>{role}</Tag> : <Quiet /> },
  {
    title: "Daily ceiling",
    class: "number",
    cell: ({ daily_ceiling_usd: usd }) => usd === null ? <Quiet>none</Quiet> : dollars(usd),
  },
];

export function TeamsPage(): VNode {
  async function create(values: Input<"POST /teams">): Promise<void> {
    const { id } = await api.post("/teams", values);
    navigate(path`/teams/${id}`);
  }
  const empty = (
    <Empty title="You are in no team">Make one, or ask a team's owner to add you.</Empty>
  );
  return (
    <Page
      title="Teams"
      about="A team owns playbooks, runs and secrets together, under one daily ceiling."
      actions={
        <FormButton label="New team" class="primary" submit="Create" onSubmit={create}>
          <Field
            name="id"
            label="Id"
            placeholder="research"
            hint="Letters, digits and hyphens. It cannot be changed."
            required
          />
          <Field name="name" label="Name" placeholder="the same as its id" />
        </FormButton>
      }
    >
      <Section>
        <PagedTable path="/teams" every={10_000} columns={COLUMNS} empty={empty} />
      </Section>
    </Page>
  );
}

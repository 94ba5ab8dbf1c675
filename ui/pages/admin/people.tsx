import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Person, SignInLink } from "../../../controller/api/types.ts";
import {
  actionsColumn,
  api,
  type Column,
  DialogButton,
  Empty,
  Field,
  Form,
  FormButton,
  May,
  nameColumn,
  Page,
  PagedTable,
  Section,
  Tag,
  Time,
  useMe,
  type Values,
} from "../../kit/mod.ts";
import { ShownOnce } from "./parts/copy.tsx";

const COLUMNS: Column<Person>[] = [
  nameColumn("Login", ({ login, email, groups }) => ({
    name: login,
    about: [email, ...groups].filter(Boolean).join(", "),
  })),
  { title: "Standing", cell: (person) => <Standing {...person} /> },
  {
    title: "Signs in",
    class: "tight",
    cell: (it) => it.federated ? "by OpenID Connect" : "by link",
  },
  {
    title: "Last sign-in",
    cell: ({ signed_in_at }) => <Time at={signed_in_at} otherwise="never" />,
  },
  actionsColumn((person) => <Actions {...person} />),
];

export function PeoplePage(): VNode {
  return (
    <Page
      title="People"
      about={
        <>
          The administrators are the owners of{" "}
          <a href="/teams/platform-administrators">platform-administrators</a>.
        </>
      }
      actions={
        <May verb="create" type="user">
          <DialogButton label="Invite" class="primary" title="Invite someone">
            <Invitation />
          </DialogButton>
        </May>
      }
    >
      <Section>
        <PagedTable
          path="/users"
          every={10_000}
          columns={COLUMNS}
          empty={<Empty title="Nobody to show" />}
        />
      </Section>
    </Page>
  );
}

function Standing({ removed_at, admin, signed_in_at }: Person): VNode {
  if (removed_at) return <Tag tone="bad">removed</Tag>;
  if (admin) return <Tag tone="live">administrator</Tag>;
  return signed_in_at ? <Tag>user</Tag> : <Tag tone="warn">invited</Tag>;
}

function Actions(person: Person): VNode {
  const { login, removed_at } = person;
  const isMe = useMe().login === login;
  const remove = ({ successor }: Values) => api.delete("/users/{login}", { login, successor });
  return (
    <>
      <DialogButton
        label={removed_at ? "Reinstate" : "New link"}
        class="small"
        title={removed_at ? `Let ${login} back in?` : `A sign-in link for ${login}`}
      >
        <Invitation person={person} />
      </DialogButton>
      {!removed_at && (
        <FormButton
          label="Remove"
          class="small danger"
          title={isMe ? "Remove yourself?" : `Remove ${login}?`}
          onSubmit={remove}
        >
          <p>
            This ends every session, API key and schedule of{" "}
            {login}, their place in teams and shares, and the use of secrets that they lent. What
            they own stays, for you to transfer.
          </p>
          <Field
            name="successor"
            label="Successor"
            hint="Takes over any team that only they own."
          />
        </FormButton>
      )}
    </>
  );
}

/** For someone new, or for `person`. */
function Invitation({ person }: { person?: Person }): VNode {
  const [link, setLink] = useState<SignInLink>();
  const { login, removed_at } = person ?? {};
  async function invite({ admin, ...typed }: Values): Promise<void> {
    const whom = login
      ? { login, existing: true, reinstate: Boolean(removed_at) }
      : { login: typed.login, admin };
    setLink(await api.post("/sign-in-links", whom));
  }
  if (link) {
    return (
      <ShownOnce label="Sign-in link" text={link.url}>
        <p>
          Send it privately: whoever opens it becomes {link.login}. It works once, and expires{" "}
          <Time at={link.expires_at} />.
        </p>
      </ShownOnce>
    );
  }
  return (
    <Form submit="Make the link" onSubmit={invite} stayOpen>
      {login
        ? (
          <p>
            {removed_at &&
              "They get back what they own, and none of their teams or shares. "}Whoever opens the
            link is signed in as {login}, with all their rights. Earlier links stop working.
          </p>
        )
        : (
          <>
            <Field name="login" label="Login" placeholder="ada" required />
            <Field
              name="admin"
              label="Make them an administrator"
              type="checkbox"
              hint="An administrator can run any code on the controller's host."
            />
          </>
        )}
    </Form>
  );
}

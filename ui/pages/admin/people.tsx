import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Person, SignInLink } from "../../../controller/api/types.ts";
import {
  api,
  type Column,
  Confirm,
  DialogButton,
  Empty,
  Field,
  Form,
  May,
  Page,
  PagedTable,
  Section,
  Tag,
  Time,
  useMe,
  type Values,
} from "../../kit/mod.ts";
import { Named, Quiet } from "./parts/cells.tsx";
import { ShownOnce } from "./parts/copy.tsx";

const COLUMNS: Column<Person>[] = [
  {
    title: "Login",
    class: "grow",
    cell: ({ login, email, groups }) => (
      <Named name={login} about={[email, ...groups].filter(Boolean).join(", ")} />
    ),
  },
  { title: "Standing", cell: (person) => <Standing {...person} /> },
  {
    title: "Signs in",
    class: "tight",
    cell: (it) => it.federated ? "by OpenID Connect" : "by link",
  },
  {
    title: "Last sign-in",
    cell: ({ signed_in_at }) => signed_in_at ? <Time at={signed_in_at} /> : <Quiet>never</Quiet>,
  },
  { title: "", class: "actions", cell: (person) => <Actions {...person} /> },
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
        <PagedTable path="/users" columns={COLUMNS} empty={<Empty title="Nobody to show" />} />
      </Section>
    </Page>
  );
}

function Standing({ removed_at, admin, signed_in_at }: Person): VNode {
  if (removed_at) return <Tag tone="bad">removed</Tag>;
  if (admin) return <Tag tone="live">administrator</Tag>;
  return signed_in_at ? <Tag>user</Tag> : <Tag tone="warn">invited</Tag>;
}

function Actions({ login, removed_at }: Person): VNode {
  const isMe = useMe().login === login;
  return (
    <>
      <DialogButton label="New link" class="small" title={`A sign-in link for ${login}`}>
        <Invitation login={login} />
      </DialogButton>
      {!removed_at && (
        <Confirm
          label="Remove"
          class="small danger"
          title={isMe ? "Remove yourself?" : `Remove ${login}?`}
          run={() => api.delete("/users/{login}", { login })}
        >
          This ends every session, API key and schedule of{" "}
          {login}, and their place in teams and shares. What they own stays, for you to transfer.
        </Confirm>
      )}
    </>
  );
}

/** For someone new, or for `login`. */
function Invitation({ login }: { login?: string }): VNode {
  const [link, setLink] = useState<SignInLink>();
  async function invite({ admin, ...typed }: Values): Promise<void> {
    setLink(await api.post("/sign-in-links", { login: login ?? typed.login.trim(), admin }));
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
      {login ? <p>Whoever opens the link is signed in as {login}, with all their rights.</p> : (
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

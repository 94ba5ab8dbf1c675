import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import {
  Empty,
  Loading,
  navigate,
  Page,
  type Params,
  path,
  team,
  useMe,
} from "../../../kit/mod.ts";

/** An address to pass around, which opens another page while acting as the team. */
export function TeamView({ id, view }: Params): VNode {
  const isMember = useMe().teams.some((team) => team.id === id);
  useEffect(() => {
    if (!isMember) return;
    team.set(id);
    navigate(path`/${view}` + location.search, { replace: true });
  }, [isMember]);
  if (isMember) return <Loading />;
  return (
    <Page title={id} up={["/teams", "Teams"]}>
      <Empty title="You are not in this team">One of its owners can add you.</Empty>
    </Page>
  );
}

// What a pack can reach, and an administrator's approval of one that leaves confinement.

import type { VNode } from "preact";
import type { PlaybookExposure } from "../../../controller/api/types.ts";
import { digestLabel } from "../../../engine/base/text/format.ts";
import { api, Confirm, Loaded, May, Section, sentence, Time, useData, who } from "../../kit/mod.ts";
import { Source, spelledOut } from "../admin/parts/source.tsx";

export function Exposure({ id }: { id: string }): VNode {
  return (
    <Loaded data={useData("/playbooks/{id}/exposure", { id })}>
      {(found) => (
        <>
          <Section
            title="Confinement"
            actions={
              <May verb="approve" type="playbook" id={id}>
                <Decision id={id} {...found} />
              </May>
            }
          >
            <WaysOut {...found} />
            <Standing {...found} />
          </Section>
          <Section title="All that it can reach">
            <Source label="Exposure" text={JSON.stringify(found.exposure, null, 2)} />
          </Section>
        </>
      )}
    </Loaded>
  );
}

function WaysOut({ unconfined }: PlaybookExposure): VNode {
  if (unconfined.length === 0) return <p>It runs confined.</p>;
  return (
    <div>
      <p>It leaves confinement, and so may do whatever the controller's account can:</p>
      <ul>{unconfined.map((way) => <li key={way}>{spelledOut(sentence(way))}</li>)}</ul>
    </div>
  );
}

function Standing({ pack_digest, approval, unconfined }: PlaybookExposure): VNode {
  const digest = <code>{digestLabel(pack_digest)}</code>;
  if (approval) {
    const by = approval.approved_by ? who(approval.approved_by) : "an administrator";
    return (
      <p>
        The pack {digest} was approved by {by}, <Time at={approval.approved_at} />.
      </p>
    );
  }
  const effect = unconfined.length > 0
    ? "cannot be launched"
    : "gets no secret that is bound to the platform or to a repository";
  return <p>Until an administrator approves it, the pack {digest} {effect}.</p>;
}

function Decision({ id, ...found }: PlaybookExposure & { id: string }): VNode {
  const { pack_digest, approval } = found;
  if (approval) {
    return (
      <Confirm
        key="revoke"
        label="Take back the approval"
        class="small danger"
        title={`Take back the approval of ${id}?`}
        run={() => api.delete("/playbooks/{id}/approval", { id })}
      >
        Runs that have started carry on.
      </Confirm>
    );
  }
  return (
    <Confirm
      label="Approve"
      class="small primary"
      title={`Approve ${id} at ${digestLabel(pack_digest)}?`}
      run={() => api.put("/playbooks/{id}/approval", { id, pack_digest })}
      done="Approved."
    >
      <WaysOut {...found} />
      <p>
        It also gets what is bound to the platform and to its repository. A change to any of its
        files takes a new approval.
      </p>
    </Confirm>
  );
}

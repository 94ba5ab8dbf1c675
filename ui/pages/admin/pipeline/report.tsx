import type { VNode } from "preact";
import type { Turn } from "../../../../controller/api/types.ts";
import { Tag } from "../../../kit/mod.ts";
import { dollars } from "../../../../engine/base/text/format.ts";

/** The engine's digest of the files. Beside the one that is approved, it only confuses. */
const FILES_DIGEST = / for v1:[\da-f]{64}$/;

/** How the drafting of a pack went: its stages, and the agent's rounds. */
export function ScopeReport({ stages, rounds = [] }: NonNullable<Turn["report"]>): VNode {
  return (
    <>
      <ul class="checks">
        {stages.map(({ name, passed, detail }) => (
          <Check key={name} name={name} passed={passed} text={detail.replace(FILES_DIGEST, "")} />
        ))}
      </ul>
      {rounds.length > 0 && (
        <div>
          <h3>The agent's rounds</h3>
          <ul class="checks">
            {rounds.map(({ kind, passed, findings, cost }, at) => (
              <Check
                key={at}
                name={kind}
                passed={passed}
                text={[dollars(cost), ...findings].join("\n")}
              />
            ))}
          </ul>
        </div>
      )}
    </>
  );
}

function Check({ name, passed, text }: { name: string; passed: boolean; text: string }): VNode {
  return (
    <li>
      <Tag tone={passed ? "good" : "bad"}>{passed ? "passed" : "failed"}</Tag>
      <span class="strong">{name}</span>
      <span class="muted prose">{text}</span>
    </li>
  );
}

// What a person can tell a live research loop.

import type { VNode } from "preact";
import { printable } from "../../../engine/base/text/format.ts";
import { hasNoNextTurn } from "../../../engine/journal/loop_state.ts";
import {
  Action,
  api,
  Confirm,
  Field,
  Form,
  FormButton,
  notify,
  Section,
  useMay,
  type Values,
} from "../../kit/mod.ts";
import type { Input } from "../../../controller/api/types.ts";
import type { RunView } from "./feed.ts";

export function Steering({ run, feed }: RunView): VNode | null {
  const isLive = !run.ended_at && !run.cancelled_at;
  if (!useMay("run", isLive ? run.id : null)("steer")) return null;
  if (feed.state.finishing) return <p class="callout live">It finishes after this iteration.</p>;
  const { paused, steering, loop: { approval, current } } = feed.state;
  const tell = (input: Input<"POST /runs/{id}/steer">["input"], text?: string) =>
    api.post("/runs/{id}/steer", { id: run.id, input, text });
  async function steer({ text }: Values, form: HTMLFormElement): Promise<void> {
    await tell("steer", text);
    form.reset();
    notify("The agent will read it in its next iteration.");
  }
  const controls = (
    <>
      <Action
        label={paused ? "Resume" : "Pause"}
        class={paused ? "small primary" : "small"}
        run={() => tell(paused ? "resume" : "pause")}
        done={paused ? "It is resuming." : "It pauses after this iteration."}
      />
      <Confirm
        label="Finish early"
        class="small"
        title="Finish after this iteration?"
        run={() => tell("stop")}
      >
        The loop ends in the usual way, with everything that it has kept.
      </Confirm>
    </>
  );
  return (
    <Section title="Steer" actions={controls}>
      {approval && (
        <div class="callout warn buttons">
          <span class="spread">The agent asks for approval: {printable(approval.handle)}</span>
          <Action
            label="Approve"
            class="small primary"
            run={() => tell("approve")}
            done="Approved."
          />
          <FormButton
            label="Deny"
            class="small danger"
            title="Deny the request"
            onSubmit={({ text }) => tell("deny", text)}
          >
            <Field name="text" label="Reason" required />
          </FormButton>
        </div>
      )}
      <Told when="In this iteration" texts={current?.steering ?? []} />
      <Told when="For the next iteration" texts={steering} />
      {hasNoNextTurn(feed.state)
        ? <p class="muted">This is its last iteration, so no guidance would be read.</p>
        : (
          <div class="one-line">
            <Form submit="Send" onSubmit={steer}>
              <Field
                name="text"
                label="Guidance"
                type="textarea"
                rows={1}
                required
                placeholder="What to try next, or what to leave alone"
              />
            </Form>
          </div>
        )}
    </Section>
  );
}

function Told({ when, texts }: { when: string; texts: string[] }): VNode {
  return (
    <>
      {texts.map((text, at) => (
        <p key={at} class="callout live">
          <span class="muted">{when}:</span> {printable(text)}
        </p>
      ))}
    </>
  );
}

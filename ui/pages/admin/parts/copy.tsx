import type { ComponentChildren, VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { CloseDialog } from "../../../kit/mod.ts";

interface Props {
  label: string;
  text: string;
  children?: ComponentChildren;
}

/** A line of text with a button that copies it. The children stand between the two. */
export function Copyable(
  { label, text, children, buttons, selected }: Props & { buttons?: VNode; selected?: boolean },
): VNode {
  const input = useRef<HTMLInputElement>(null);
  const [outcome, setOutcome] = useState("");
  const select = () => (input.current!.focus(), input.current!.select());
  useLayoutEffect(() => void (selected && select()), []);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied.");
    } catch {
      // A page that came over plain HTTP has no clipboard.
      select();
      setOutcome("It is selected: copy it with the keyboard.");
    }
  }

  return (
    <div class="form">
      <input class="mono" ref={input} aria-label={label} value={text} readOnly />
      {children}
      <div class="buttons">
        <button type="button" class={selected ? "primary" : "small"} onClick={copy}>Copy</button>
        {buttons}
        <span class="muted" role="status">{outcome}</span>
      </div>
    </div>
  );
}

/** A dialog's content for a credential that cannot be shown again. */
export function ShownOnce(props: Props): VNode {
  const done = <button type="button" onClick={useContext(CloseDialog)}>Done</button>;
  return (
    <div class="form">
      <p class="callout warn">Copy it now: it is not shown again.</p>
      <Copyable {...props} buttons={done} selected />
    </div>
  );
}

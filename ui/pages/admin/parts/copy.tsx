import type { ComponentChildren, VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { CloseDialog } from "../../../kit/mod.ts";

interface Props {
  label: string;
  text: string;
  children: ComponentChildren;
}

/** A dialog's content for a credential that cannot be shown again. */
export function ShownOnce({ label, text, children }: Props): VNode {
  const close = useContext(CloseDialog);
  const input = useRef<HTMLInputElement>(null);
  const [outcome, setOutcome] = useState("");
  const select = () => (input.current!.focus(), input.current!.select());
  useLayoutEffect(select, []);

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
      <p class="callout warn">Copy it now: it is not shown again.</p>
      <input class="mono" ref={input} aria-label={label} value={text} readOnly />
      {children}
      <div class="buttons">
        <button type="button" class="primary" onClick={copy}>Copy</button>
        <button type="button" onClick={close}>Done</button>
        <span class="muted" role="status">{outcome}</span>
      </div>
    </div>
  );
}

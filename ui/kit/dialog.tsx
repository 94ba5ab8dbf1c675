import { type ComponentChildren, createContext, type VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

/** Closes the dialog that a component is in, if it is in one. */
export const CloseDialog = createContext<(() => void) | undefined>(undefined);

interface DialogProps {
  title: string;
  wide?: boolean;
  children: ComponentChildren;
}

/** Modal for as long as it is rendered. */
function Dialog(
  { title, wide, onClose, children }: DialogProps & { onClose(): void },
): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const close = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog ref={dialog} class={wide ? "wide" : undefined} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      <CloseDialog.Provider value={close}>{children}</CloseDialog.Provider>
      {/* A phone has no Escape key. It is hidden once the dialog has a form, with its own. */}
      <div class="buttons way-out">
        <button type="button" onClick={close}>Close</button>
      </div>
    </dialog>
  );
}

export interface ButtonLook {
  label: string;
  /** Any of `primary`, `danger` and `small`. */
  class?: string;
}

export function DialogButton(
  { label, class: look, title = label, ...dialog }:
    & ButtonLook
    & Omit<DialogProps, "title">
    & { title?: string },
): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" class={look} onClick={() => setOpen(true)}>{label}</button>
      {open && <Dialog {...dialog} title={title} onClose={() => setOpen(false)} />}
    </>
  );
}

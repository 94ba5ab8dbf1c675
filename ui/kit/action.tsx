// Buttons that change something, and the notices that say how it went.

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { asFailure } from "./api.ts";
import { type ButtonLook, DialogButton } from "./dialog.tsx";
import { Form, type FormProps, type Values } from "./form.tsx";
import { navigate } from "./location.ts";
import { sentence } from "./states.tsx";
import { Store } from "./store.ts";

const NOTICE_MS = { good: 4000, bad: 12_000 };

export const notices = new Store<{ text: string; tone: "good" | "bad" }[]>([]);

export function notify(text: string, tone: "good" | "bad" = "good"): void {
  const notice = { text, tone };
  notices.set([...notices.value.slice(-2), notice]);
  setTimeout(() => notices.set(notices.value.filter((other) => other !== notice)), NOTICE_MS[tone]);
}

/** By a double click's second half, another row's button may have come under the pointer. */
export function ignoreSecondClicks(): void {
  document.addEventListener("click", (event) => {
    if (event.detail < 2 || !(event.target as Element).closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
}

interface ActionProps extends ButtonLook {
  run(): unknown;
  /** The notice of a success. */
  done?: string;
}

export function Action({ label, class: look, run, done }: ActionProps): VNode {
  const [busy, setBusy] = useState(false);
  async function pressed(): Promise<void> {
    if (busy) return;
    setBusy(true);
    try {
      await run();
      if (done) notify(done);
    } catch (error) {
      notify(sentence(asFailure(error).message), "bad");
    }
    setBusy(false);
  }
  return <button type="button" class={look} aria-busy={busy} onClick={pressed}>{label}</button>;
}

/** A button that opens a form in a dialog. `submit` defaults to the button's own label. */
export function FormButton<V = Values>(
  { label, class: look, title, submit = label, ...form }:
    & ButtonLook
    & Omit<FormProps<V>, "submit">
    & { title?: string; submit?: string },
): VNode {
  return (
    <DialogButton label={label} class={look} title={title}>
      <Form {...form} submit={submit} danger={look?.includes("danger")} />
    </DialogButton>
  );
}

interface ConfirmProps extends ActionProps {
  title: string;
  /** Where to go afterwards, when the page's own subject is gone. */
  leaveTo?: string;
  children?: ComponentChildren;
}

/** Asks `title` first. The children say what will happen. */
export function Confirm(
  { label, class: look = "danger", title, run, done, leaveTo, children }: ConfirmProps,
): VNode {
  async function confirmed(): Promise<void> {
    await run();
    if (leaveTo) navigate(leaveTo);
    if (done) notify(done);
  }
  return (
    <FormButton label={label} class={look} title={title} onSubmit={confirmed}>
      {children && <div>{children}</div>}
    </FormButton>
  );
}

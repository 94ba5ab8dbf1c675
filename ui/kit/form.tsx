// Forms hold their values in the DOM. The controller checks them, and its problems appear beside
// the fields that they name.

import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useEffect, useId, useRef, useState } from "preact/hooks";
import type { FieldProblem } from "../../controller/api/types.ts";
import { ApiFailure, asFailure } from "./api.ts";
import { CloseDialog } from "./dialog.tsx";
import { sentence } from "./states.tsx";

/** By field name; `a.b` is `{a: {b}}`. A field left empty is absent, unless it has `keepEmpty`. */
// deno-lint-ignore no-explicit-any
export type Values = Record<string, any>;
type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

const Problems = createContext<FieldProblem[]>([]);

/** For `onSubmit` to throw, about a value that it finds wrong itself. */
export function invalid(field: string, message: string): ApiFailure {
  return new ApiFailure(422, { error: message, fields: [{ field, message }] });
}

export interface FormProps<V> {
  /** The button's label. */
  submit: string;
  /** If it succeeds, a dialog around the form closes, unless `stayOpen`. */
  onSubmit(values: V, form: HTMLFormElement): unknown;
  stayOpen?: boolean;
  danger?: boolean;
  children?: ComponentChildren;
}

export function Form<V = Values>(
  { submit, onSubmit, stayOpen, danger, children }: FormProps<V>,
): VNode {
  const close = useContext(CloseDialog);
  const form = useRef<HTMLFormElement>(null);
  const [busy, setBusy] = useState(false);
  const [problems, setProblems] = useState<FieldProblem[]>([]);
  useEffect(() => {
    const wrong = [...form.current!.querySelectorAll<Control>("[aria-invalid=true]")];
    for (const control of wrong) control.closest("details")?.setAttribute("open", "");
    wrong[0]?.focus();
  }, [problems]);

  async function submitted(event: Event): Promise<void> {
    event.preventDefault();
    if (busy) return;
    const controls = namedControls(form.current);
    const found = controls.filter((control) => !control.validity.valid || isBlank(control))
      .map(validityProblem);
    setProblems(found);
    if (found.length > 0) return;
    setBusy(true);
    try {
      await onSubmit(readValues(controls) as V, form.current!);
      if (!stayOpen) close?.();
    } catch (error) {
      const { reply } = asFailure(error);
      setProblems(reply.fields?.length ? reply.fields : [{ field: "", message: reply.error }]);
    }
    setBusy(false);
  }

  const names = namedControls(form.current).map(({ name }) => name);
  const unplaced = problems.filter((problem) => !names.some((name) => isAbout(problem, name)));
  return (
    <form class="form" ref={form} noValidate onSubmit={submitted}>
      <Problems.Provider value={problems}>{children}</Problems.Provider>
      {unplaced.map(({ field, message }) => (
        <p key={field + message} class="callout bad" role="alert">
          {field ? `${field}: ${message}` : sentence(message)}
        </p>
      ))}
      <div class="buttons">
        <button type="submit" class={danger ? "primary danger" : "primary"} aria-busy={busy}>
          {submit}
        </button>
        {close && <button type="button" onClick={close}>Close</button>}
      </div>
    </form>
  );
}

export interface FieldProps {
  name: string;
  label: string;
  hint?: ComponentChildren;
  /** `number` gives a number, `checkbox` a boolean and `file` a File. `code` is a textarea too. */
  type?:
    | "text"
    | "number"
    | "password"
    | "checkbox"
    | "file"
    | "date"
    | "datetime-local"
    | "textarea"
    | "code";
  /** Makes it a menu. Each is a value, or a value and its label. */
  options?: readonly (string | readonly [string, string])[];
  initial?: string | number | boolean | null;
  placeholder?: string;
  required?: boolean;
  keepEmpty?: boolean;
  rows?: number;
  onInput?(value: string): void;
}

export function Field(props: FieldProps): VNode {
  const { name, label, hint, type = "text", required } = props;
  const id = useId();
  const problems = useContext(Problems).filter((problem) => isAbout(problem, name));
  return (
    <div class={`field field-${type}`}>
      <label for={id} class={required ? "required" : undefined}>{label}</label>
      <Input {...props} id={id} isInvalid={problems.length > 0} />
      <div id={`${id}-about`} class="field-about">
        {problems.map(({ message }) => (
          <p key={message} class="problem" role="alert">{sentence(message)}</p>
        ))}
        {hint && <p class="muted">{hint}</p>}
      </div>
    </div>
  );
}

function Input(props: FieldProps & { id: string; isInvalid: boolean }): VNode {
  const { id, name, type = "text", options, initial, placeholder, required, rows } = props;
  const [text, setText] = useState(String(initial ?? ""));
  const shared = {
    id,
    name,
    required,
    "aria-invalid": props.isInvalid,
    "aria-describedby": `${id}-about`,
    "data-keep-empty": props.keepEmpty || undefined,
    onInput({ currentTarget }: Event) {
      const { value, checked } = currentTarget as HTMLInputElement;
      if (options) setText(value);
      props.onInput?.(type === "checkbox" ? String(checked) : value);
    },
  };
  if (options) {
    const pairs = options.map((option) => typeof option === "string" ? [option, option] : option);
    return (
      <select
        {...shared}
        value={pairs.some(([value]) => value === text) ? text : pairs[0]?.[0]}
      >
        {pairs.map(([value, label]) => <option key={value} value={value}>{label}</option>)}
      </select>
    );
  }
  if (type === "checkbox") return <input {...shared} type="checkbox" defaultChecked={!!initial} />;
  if (type === "file") return <input {...shared} type="file" />;
  const typed = { ...shared, placeholder, defaultValue: text, spellcheck: type === "textarea" };
  if (type === "textarea" || type === "code") return <textarea {...typed} rows={rows ?? 3} />;
  return <input {...typed} type={type as "text"} step="any" autocomplete="off" />;
}

function namedControls(form: HTMLFormElement | null): Control[] {
  return [...form?.querySelectorAll<Control>("input[name], select[name], textarea[name]") ?? []]
    .filter(({ name }) => name);
}

function isAbout({ field }: FieldProblem, name: string): boolean {
  return field === name || field.startsWith(`${name}.`);
}

function isBlank({ required, value }: Control): boolean {
  return required && value.trim() === "";
}

function validityProblem(control: Control): FieldProblem {
  const { name, validity, validationMessage } = control;
  const missing = (validity.valueMissing || isBlank(control)) && !validity.badInput;
  return { field: name, message: missing ? "this is required" : validationMessage };
}

function readValues(controls: Control[]): Values {
  // Without a prototype, so that `__proto__` is a name like any other.
  const values: Values = Object.create(null);
  for (const control of controls as HTMLInputElement[]) {
    const { name, type, dataset } = control;
    // What is pasted often has a space at an end.
    const value = type === "text" ? control.value.trim() : control.value;
    if (value === "" && !dataset.keepEmpty) continue;
    const [, group, key] = /^(?:(.*?)\.)?(.*)$/s.exec(name)!;
    const holder = group ? values[group] ??= Object.create(null) : values;
    if (type === "checkbox") holder[key] = control.checked;
    else if (type === "file") holder[key] = control.files![0];
    else if (type === "number") holder[key] = value === "" ? null : Number(value);
    else holder[key] = value;
  }
  return values;
}

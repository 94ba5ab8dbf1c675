// A playbook's parameters as fields, with the hints that its workflow gives.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ParamHints, PlaybookDetail } from "../../controller/api/types.ts";
import { fieldOf, type Json, own } from "../../dsl/json.ts";
import { clip, printable } from "../../engine/base/text/format.ts";
import { guessMediaType } from "../../engine/base/text/media_type.ts";
import { Field, type FieldProps, useData } from "../kit/mod.ts";
import { asText, declaredParams, fieldOfParam, type Param } from "./params.ts";

const HINTS = ["choices", "placeholder", "confirm"] as const;

/** `like` has the values of an earlier launch. */
export function ParamFields(
  { playbook: { id, schema }, like = {}, without = [] }: {
    playbook: Pick<PlaybookDetail, "schema"> & Partial<PlaybookDetail>;
    like?: Record<string, string>;
    without?: string[];
  },
): VNode {
  const params = declaredParams(schema).filter(({ name }) => !without.includes(name));
  const hasHints = params.some((param) => HINTS.some((hint) => param[`x-${hint}-from`]));
  const hints = useData("/playbooks/{id}/hints", hasHints && id ? { id } : null).value;
  const [typed, setTyped] = useState(new Map<string, string>());
  const valueOf = (name: string) =>
    typed.get(name) ?? own(like, name) ?? asText(params.find((it) => it.name === name)?.default) ??
      "";
  return (
    <>
      {params.filter(({ "x-enabled-by": gate }) => !gate || /^true$/i.test(valueOf(gate))).map(
        (param) => {
          const { name } = param;
          const found = (hint: keyof ParamHints[string]): Json | undefined => {
            const value = own(hints, name)?.[hint];
            const key = param[`x-${hint}-from`]?.keyed_by;
            return key ? fieldOf(value, valueOf(key)) : value;
          };
          const field = hinted(param, fieldOfParam(param, own(like, name)), found);
          const onInput = (value: string) =>
            setTyped((earlier) => new Map(earlier).set(name, value));
          return param["x-param-type"] === "file"
            ? <FileField key={name} {...field} />
            : <Field key={name} {...field} onInput={onInput} />;
        },
      )}
    </>
  );
}

function hinted(
  param: Param,
  field: FieldProps,
  found: (hint: typeof HINTS[number]) => Json | undefined,
): FieldProps {
  const text = (value?: Json) => value === undefined ? value : printable(clip(asText(value)!, 300));
  const offered = found("choices");
  const choices = Array.isArray(offered) ? offered.map((it) => asText(it)!) : [];
  const isMenu = choices.length > 0 && param.type === "string" && !param["x-allow-other"];
  const suggested = isMenu ? [] : [...param.examples ?? [], ...choices];
  const hints = [
    field.hint,
    suggested.length > 0 && `such as ${text(suggested.join(", "))}`,
    text(found("confirm")),
  ];
  return {
    ...field,
    ...isMenu && { options: [...new Set([String(field.initial ?? ""), ...choices])] },
    placeholder: text(found("placeholder")),
    hint: hints.filter(Boolean).join("; "),
  };
}

/** The file goes in the form as a `data:` URL. */
function FileField({ name, initial, ...field }: FieldProps): VNode {
  const [value, setValue] = useState(String(initial ?? ""));
  async function chosen({ target }: Event): Promise<void> {
    const [file] = (target as HTMLInputElement).files ?? [];
    const bytes = file && new Uint8Array(await file.arrayBuffer());
    const base64 = bytes && btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    setValue(bytes ? `data:${guessMediaType(file.name, bytes)};base64,${base64}` : "");
  }
  return (
    <div onChange={chosen}>
      <Field {...field} name="" type="file" />
      <input type="hidden" name={name} value={value} />
    </div>
  );
}

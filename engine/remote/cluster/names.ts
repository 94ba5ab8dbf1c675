import { UserError } from "../../../dsl/errors.ts";
import { sha256 } from "../../base/text/digest.ts";

export const LABEL = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/;
export const LABEL_RULE = "must be at most 63 lowercase letters, digits and inner hyphens";
export const NAME = /^(?=.{1,253}$)[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/;
export const NAME_RULE =
  "must be a Kubernetes name: lowercase letters, digits, inner hyphens and dots";

export const MANAGED_BY = "app.kubernetes.io/managed-by";
export const RUN_LABEL = "crucible/run";

export const policyName = (run: string): string => `${run}-loop-deny-ingress`;
export const ownClaimName = (run: string): string => `${run}-state`;

/** `text` as a DNS label. One that had to change ends in a hash, so that no two collide. */
export function toLabel(text: string, maxLength = 48): string {
  if (LABEL.test(text) && text.length <= maxLength) return text;
  const whole = text.normalize("NFKD");
  const hash = sha256(whole).slice(0, 6);
  const words = whole.replace(/\p{M}/gu, "").toLowerCase().replace(/[^a-z\d]+/g, "-");
  return `${words.slice(0, maxLength - 7)}-${hash}`.replace(/-+/g, "-").replace(/^-/, "");
}

export function checkedName(what: string, name: string): string {
  if (!NAME.test(name)) throw new UserError(`${what} ${NAME_RULE}, not ${JSON.stringify(name)}`);
  return name;
}

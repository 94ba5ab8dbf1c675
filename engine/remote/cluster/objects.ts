// Kubernetes objects as plain data, and as YAML.

import { Document, visit } from "yaml";
import { unicodeEscape } from "../../base/text/format.ts";
import { MANAGED_BY } from "./names.ts";

export interface Metadata {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string }[];
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: unknown;
}

export interface Explained {
  reason?: string;
  message?: string;
}

export interface Terminated extends Explained {
  exitCode: number;
}

export interface ContainerStatus {
  name: string;
  image: string;
  restartCount: number;
  state?: { waiting?: Explained; running?: object; terminated?: Terminated };
  lastState?: { terminated?: Terminated };
}

/** As much of what the API server says of a pod as is read. */
export interface Pod {
  metadata: Metadata & {
    namespace: string;
    uid: string;
    creationTimestamp: string;
    deletionTimestamp?: string;
  };
  spec: {
    containers: {
      name: string;
      env?: { name: string }[];
      resources?: { limits?: { memory?: string } };
    }[];
  };
  status: Explained & {
    phase: string;
    conditions?: (Explained & { type: string; status: string })[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}

export function kubeObject(
  apiVersion: string,
  kind: string,
  metadata: Metadata,
  body: Record<string, unknown> = {},
): KubeObject {
  const labels = { ...metadata.labels, [MANAGED_BY]: "crucible" };
  return { apiVersion, kind, metadata: { ...metadata, labels }, ...body };
}

/** Kubernetes expands `$(NAME)` in a container's command and variables, and turns `$$` into `$`. */
export function literal(text: string): string {
  return text.split("$").join("$$");
}

const PLAIN = /^[A-Za-z/][\w./-]*$/;
/** JSON leaves these as they are, and YAML parsers refuse them or take them for line breaks. */
const UNSAFE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** Kubernetes reads YAML 1.1, where `no` and `1_000` are not strings, so most text is quoted. */
export function toYaml(objects: KubeObject[]): string {
  return objects.map((object) => {
    const document = new Document(object, { version: "1.1", aliasDuplicateObjects: false });
    visit(document, {
      Scalar(_, node) {
        if (typeof node.value === "string" && !PLAIN.test(node.value)) node.type = "QUOTE_DOUBLE";
      },
    });
    return document.toString({ directives: false, doubleQuotedAsJSON: true, lineWidth: 0 })
      .replace(UNSAFE, unicodeEscape);
  }).join("---\n");
}

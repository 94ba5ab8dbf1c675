import type { Secret, SecretBinding } from "../../../../controller/api/types.ts";

export const KINDS: Record<Secret["kind"], string> = {
  opaque: "Token or password",
  inference_api_key: "Model API key",
  file: "File",
  registry_authfile: "Registry login",
  kubeconfig: "Kubeconfig",
};

export const VISIBILITIES: Record<Secret["visibility"], string> = {
  broker_only: "Commands only",
  agent_visible: "Commands and agents",
};

export const SCOPES: Record<SecretBinding["scope_kind"], string> = {
  playbook: "A playbook",
  repo: "A watched repository",
  domain: "All work from a repository",
  platform: "Every run",
};

export const PROJECTIONS: Record<SecretBinding["projection_kind"], string> = {
  env: "Variable",
  file: "File",
  destination: "Report destination",
  git: "Git login",
};

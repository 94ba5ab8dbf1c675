export default `
create table providers (
  id text collate "C" primary key,
  owner text not null,
  display_name text not null,
  kind text not null,
  models json not null,
  default_model text,
  secret_id text collate "C" references secrets,
  endpoint text,
  protocol text,
  harness text,
  price json,
  enabled boolean not null,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now()
);

create table dispatch_defaults (
  scope_kind text not null,
  scope_ref text not null,
  workload_class text not null,
  role text not null,
  provider text collate "C" not null references providers,
  model text,
  fallback_provider text collate "C" references providers,
  fallback_model text,
  primary key (scope_kind, scope_ref, workload_class, role)
);
`;

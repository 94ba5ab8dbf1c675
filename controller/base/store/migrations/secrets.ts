export default `
create table secrets (
  id text collate "C" primary key,
  owner text not null,
  name text not null,
  description text not null,
  kind text not null,
  visibility text not null,
  store text not null,
  location text not null unique,
  version integer not null default 0,
  created_by text not null,
  created_at timestamptz not null default now(),
  rotated_at timestamptz,
  unique (owner, name)
);

-- The built-in store. The key is never in the database.
create table secret_values (
  location text primary key,
  key_id text not null,
  sealed bytea not null
);

create table secret_bindings (
  id text collate "C" primary key,
  secret_id text collate "C" not null references secrets on delete cascade,
  scope_kind text not null,
  scope_id text not null,
  playbook text collate "C" references playbooks on delete cascade,
  pack_digest text,
  only_for text,
  projection_kind text not null,
  projection text not null,
  declared_name text not null,
  created_by text not null,
  created_at timestamptz not null default now()
);
create index secret_bindings_by_scope on secret_bindings (scope_kind, scope_id);
create index secret_bindings_by_secret on secret_bindings (secret_id);
`;

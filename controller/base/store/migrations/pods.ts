export default `
-- A row outlives its pod, which is how a pod that vanished differs from one not yet made.
create table work_pods (
  name text collate "C" primary key,
  cluster text not null,
  namespace text not null,
  kind text not null,
  subject text collate "C" not null,
  state text not null check (state in ('queued', 'running', 'succeeded', 'failed')),
  error text,
  killed boolean not null default false,
  claimed_until timestamptz,
  cleanup text check (cleanup in ('due', 'kept', 'done')),
  created_at timestamptz not null default now(),
  ended_at timestamptz
);
create index work_pods_to_clean on work_pods (cluster, ended_at) where cleanup in ('due', 'kept');
`;

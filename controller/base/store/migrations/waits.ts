export default `
alter table runs drop constraint runs_status_check;
alter table runs
  add constraint runs_status_check
    check (status in ('queued', 'running', 'waiting', 'finished', 'failed', 'cancelled')),
  -- While it waits: the ids of the decisions and runs that end the wait, and when it ends anyway.
  add column waits_for json,
  add column wake_at timestamptz,
  -- The time of the journal's last event when it last began to wait, in milliseconds.
  add column waited_since double precision,
  -- When it last started after a wait.
  add column woken_at timestamptz,
  -- The part of cost_usd that the ledger has already, from its waits and the runs that it called.
  add column booked_usd double precision not null default 0,
  add column called_by text collate "C",
  add column call_depth integer not null default 0,
  add column shares_budget boolean not null default false;
create index runs_by_caller on runs (called_by) where called_by is not null;

-- A human gate. Whether it has expired or was withdrawn follows from the time and from its run.
create table decisions (
  id text collate "C" primary key,
  run_id text collate "C" not null references runs on delete cascade,
  task text not null,
  questions json not null,
  evidence text not null,
  evidence_digest text not null,
  opened_at timestamptz not null default now(),
  expires_at timestamptz,
  answer json,
  notified boolean not null default false,
  unique (run_id, task, evidence_digest)
);
create index decisions_unanswered on decisions (id) where answer is null;
`;

export default `
-- One-shots and webhooks are stored launches too, with a schedule's owner and rights.
alter table schedules
  add column kind text not null default 'cron',
  add column fire_at timestamptz,
  add column run_id text collate "C",
  add column rules json,
  add column secret_store text,
  alter column cron drop not null,
  alter column timezone drop not null;

create table deliveries (
  id bigint generated always as identity primary key,
  webhook text collate "C" not null references schedules on delete cascade,
  received_at timestamptz not null default now(),
  headers json not null,
  body bytea not null,
  status text not null default 'queued',
  note text,
  dedupe_key text,
  run_id text collate "C"
);
create index deliveries_by_webhook on deliveries (webhook, id);
create index deliveries_by_key on deliveries (webhook, dedupe_key) where status = 'launched';
create index deliveries_queued on deliveries (webhook, id) where status = 'queued';
`;

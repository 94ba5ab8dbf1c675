export default `
create index evidence_uploads_by_digest on evidence_uploads (digest) where kind = 'run-base';
create index runs_by_end on runs (ended_at) where ended_at is not null;

alter table schedules add column version integer not null default 1, add column idempotency_key text;
create unique index schedules_idempotency on schedules (owner, idempotency_key);
alter table issues add column idempotency_key text;
create unique index issues_idempotency on issues (idempotency_key);
`;

export default `
-- Until now, only administrators registered packs.
create table pack_approvals (
  playbook text collate "C" not null references playbooks on delete cascade,
  pack_digest text not null,
  approved_by text,
  approved_at timestamptz not null default now(),
  primary key (playbook, pack_digest)
);
insert into pack_approvals (playbook, pack_digest, approved_at)
  select id, pack_digest, updated_at from playbooks;
insert into pack_approvals (playbook, pack_digest)
  select playbook, pack_digest from runs
  where status in ('queued', 'running') and playbook in (select id from playbooks)
  on conflict do nothing;

-- Who chose a provider's key is in the audit log.
alter table providers add column keyed_by text;
update providers set keyed_by = coalesce(
  (select actor from audit
    where (resource_type, resource_id) = ('model_provider', providers.id) and allowed
      and after->>'secret_id' = providers.secret_id
      and before->>'secret_id' is distinct from providers.secret_id
    order by audit.id desc limit 1),
  (select created_by from secrets where secrets.id = providers.secret_id)
);

-- A deleted playbook used to leave its defaults behind. A repository's name has a slash.
delete from dispatch_defaults
  where scope_ref <> '' and scope_ref not like '%/%' and scope_ref not in (select id from playbooks);

-- A binding used to stay when its playbook changed hands.
delete from secret_bindings as b using playbooks as p, secrets as s
  where p.id = b.playbook and s.id = b.secret_id and b.only_for is null and s.owner <> p.owner
    and exists (select from audit
      where (resource_type, resource_id, action) = ('playbook', p.id, 'playbook:transfer')
        and allowed and at > b.created_at and before->>'owner' = s.owner
        and s.owner <> 'team:platform-administrators')
    and not exists (select from shares
      where (type, resource_id, grantee, role) = ('secret', s.id, p.owner, 'editor'));
`;

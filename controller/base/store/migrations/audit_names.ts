export default `
alter table audit add column operation text, add column resource_name text;

-- A deleted secret's name is still in the entry of its creation.
update audit set resource_name = coalesce(
  (select name from secrets where id = audit.resource_id),
  (select after->>'name' from audit as made
    where (made.resource_type, made.resource_id) = ('secret', audit.resource_id)
      and made.action = 'secret:create' limit 1)
) where resource_type = 'secret' and allowed;
`;

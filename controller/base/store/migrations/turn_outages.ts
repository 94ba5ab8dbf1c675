export default `
-- It failed for want of a working agent, as any other issue's turn would have.
alter table turns add outage boolean not null default false;
`;

export default `
-- Without it, the activity of someone who has little is found by reading everyone's.
create index events_by_owner on events (owner, id);
`;

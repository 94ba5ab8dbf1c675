export default `
-- While a run waits: the last of run_inputs that does not end the wait.
alter table runs add column inputs_taken bigint default 0;
`;

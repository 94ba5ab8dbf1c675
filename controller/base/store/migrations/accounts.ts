// Credentials are stored only as the SHA-256 of their token.
export default `
create table users (
  login text primary key,
  admin boolean not null default false,
  created_at timestamptz not null default now(),
  signed_in_at timestamptz
);

create table sign_in_links (
  hash text primary key,
  login text not null references users on delete cascade,
  expires_at timestamptz not null
);

create table sessions (
  hash text primary key,
  login text not null references users on delete cascade,
  expires_at timestamptz not null
);

create table api_keys (
  id text collate "C" primary key,
  hash text not null unique,
  name text not null,
  login text not null references users on delete cascade,
  owner text not null,
  created_at timestamptz not null default now(),
  expires_at timestamptz not null,
  revoked_at timestamptz,
  used_at timestamptz
);
`;

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE,
    parent     TEXT NOT NULL, -- the named token that it was made from, unless it is one
    expires_at INTEGER,       -- only a sign-in code does
    state      JSON NOT NULL
) STRICT;

CREATE INDEX tokens_by_parent ON tokens (parent);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

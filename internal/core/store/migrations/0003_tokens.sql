CREATE TABLE tokens (
    hash       BLOB PRIMARY KEY,
    actor      TEXT    NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

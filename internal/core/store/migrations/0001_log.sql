CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
    seq            INTEGER PRIMARY KEY,
    id             TEXT    NOT NULL,
    session_id     TEXT    NOT NULL,
    tenant         TEXT    NOT NULL,
    actor          TEXT    NOT NULL,
    time           INTEGER NOT NULL, -- microseconds since 1970, like every time here
    type           TEXT    NOT NULL,
    payload        TEXT    NOT NULL,
    schema_version INTEGER NOT NULL
) STRICT;

CREATE INDEX events_by_session ON events (session_id, seq);
CREATE INDEX events_by_tenant ON events (tenant, seq);
CREATE INDEX events_by_type ON events (type, tenant, seq);

-- How much of the journal of each session's latest run is in the log.
CREATE TABLE journals (
    session_id TEXT PRIMARY KEY,
    run        INTEGER NOT NULL,
    taken      INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE nonces (
    hash        BLOB    NOT NULL,
    tenant      TEXT    NOT NULL,
    fingerprint BLOB    NOT NULL,
    answer      TEXT    NOT NULL,
    used_at     INTEGER NOT NULL,
    PRIMARY KEY (hash, tenant)
) STRICT;

-- The values of sessions' env, where several cores need them, and in a backup.
CREATE TABLE envs (
    session_id TEXT PRIMARY KEY,
    env        TEXT    NOT NULL,
    saved_at   INTEGER NOT NULL
) STRICT;

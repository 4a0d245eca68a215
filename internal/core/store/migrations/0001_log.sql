CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

INSERT INTO meta VALUES ('log_id', lower(hex(randomblob(6))));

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

CREATE TRIGGER events_never_change BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;

CREATE TRIGGER events_never_go BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;

-- How much of the journal of each session's latest run is in the log.
CREATE TABLE journals (
    session_id TEXT PRIMARY KEY,
    run        INTEGER NOT NULL,
    taken      INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE nonces (
    hash        BLOB PRIMARY KEY,
    fingerprint BLOB    NOT NULL,
    answer      TEXT    NOT NULL,
    used_at     INTEGER NOT NULL
) STRICT;

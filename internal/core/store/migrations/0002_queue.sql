CREATE TABLE workers (
    id     TEXT PRIMARY KEY,
    silent INTEGER NOT NULL, -- 1 once the core has given up waiting for it
    state  JSON    NOT NULL
) STRICT;

CREATE TABLE tasks (
    id         INTEGER PRIMARY KEY,
    tenant     TEXT    NOT NULL,
    session_id TEXT    NOT NULL,
    run        INTEGER NOT NULL,
    work       JSON    NOT NULL,
    needs      JSON,             -- set if it must be placed; any other goes to its session's worker
    line       TEXT    NOT NULL, -- it waits for the earlier tasks in this line, and in its session's
    worker     TEXT    NOT NULL, -- who it is leased to, or '' for nobody yet
    epoch      INTEGER NOT NULL,
    outcome    JSON,
    done_at    INTEGER
) STRICT;

CREATE INDEX tasks_by_line ON tasks (line, id) WHERE done_at IS NULL;
CREATE INDEX tasks_by_worker ON tasks (worker, id) WHERE done_at IS NULL;
CREATE INDEX tasks_by_session ON tasks (session_id) WHERE done_at IS NULL;

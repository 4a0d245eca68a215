CREATE TABLE workers (
    id    TEXT PRIMARY KEY,
    epoch INTEGER NOT NULL,
    info  TEXT    NOT NULL
) STRICT;

CREATE TABLE tasks (
    id         INTEGER PRIMARY KEY,
    session_id TEXT    NOT NULL,
    run        INTEGER NOT NULL,
    work       JSON    NOT NULL,
    needs      JSON    NOT NULL,
    line       TEXT    NOT NULL, -- it waits for the earlier tasks in this line, and in its session's
    epoch      INTEGER NOT NULL DEFAULT 0,
    leased_by  TEXT,
    outcome    TEXT,
    done_at    INTEGER
) STRICT;

CREATE INDEX open_tasks ON tasks (line, id) WHERE done_at IS NULL;

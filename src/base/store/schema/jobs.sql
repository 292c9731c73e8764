-- Work that a process started. A job that has not ended counts only while its lock file is held.
CREATE TABLE jobs (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    parent     TEXT,
    kind       TEXT NOT NULL,
    title      TEXT NOT NULL,
    actor      TEXT NOT NULL,
    state      TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    started_ms INTEGER,
    ended_ms   INTEGER,
    cancelled  INTEGER NOT NULL DEFAULT 0,
    progress   TEXT NOT NULL,
    summary    TEXT,
    answer     TEXT
) STRICT;

CREATE INDEX jobs_by_parent ON jobs (parent, seq);
CREATE INDEX jobs_under_way ON jobs (seq) WHERE ended_ms IS NULL;

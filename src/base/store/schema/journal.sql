-- The record. Rows are only ever added.
CREATE TABLE events (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    run_id     TEXT,
    clock      INTEGER NOT NULL,
    at_ms      INTEGER NOT NULL,
    actor      TEXT NOT NULL,
    supersedes TEXT NOT NULL,
    body       TEXT NOT NULL,
    kind       TEXT GENERATED ALWAYS AS (json_extract(body, '$.kind')) VIRTUAL
) STRICT;
CREATE INDEX events_by_run ON events (run_id, seq);

-- Cases as runs saw them, under the SHA-256 of `body`.
CREATE TABLE snapshots (
    hash TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;

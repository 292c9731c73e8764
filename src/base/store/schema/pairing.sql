-- Open consoles and connected agents. A row counts only while its lock file is held.
CREATE TABLE seats (
    id           TEXT PRIMARY KEY,
    actor        TEXT NOT NULL,
    last_seen_ms INTEGER NOT NULL,
    last_action  TEXT,
    focus        TEXT NOT NULL
) STRICT;

-- The case that an agent works on, or that a console keeps for its tester's next key.
CREATE TABLE claims (
    seat    TEXT PRIMARY KEY,
    run_id  TEXT NOT NULL,
    entry   INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    UNIQUE (run_id, entry)
) STRICT;

CREATE INDEX events_outside_runs ON events (kind, seq) WHERE run_id IS NULL;

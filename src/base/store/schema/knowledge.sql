-- What agents keep for each other. `record` has all of it.
CREATE TABLE memories (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace  TEXT NOT NULL,
    key        TEXT NOT NULL,
    stored_ms  INTEGER NOT NULL,
    expires_ms INTEGER,
    record     TEXT NOT NULL,
    UNIQUE (namespace, key)
) STRICT;
CREATE INDEX memories_by_expiry ON memories (expires_ms) WHERE expires_ms IS NOT NULL;

CREATE TABLE memory_backups (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    name    TEXT NOT NULL UNIQUE,
    about   TEXT NOT NULL,
    records TEXT NOT NULL
) STRICT;

-- Experiences, values and patterns. Lessons of one kind and `identity` merge.
CREATE TABLE lessons (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    kind     TEXT NOT NULL,
    identity TEXT,
    agent    TEXT NOT NULL,
    at_ms    INTEGER NOT NULL,
    lesson   TEXT NOT NULL,
    UNIQUE (kind, identity)
) STRICT;
CREATE INDEX lessons_by_time ON lessons (kind, at_ms);

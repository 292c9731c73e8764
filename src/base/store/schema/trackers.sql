-- What was sent to a tracker to be created. `link` is NULL while the outcome is unknown.
CREATE TABLE tracker_writes (
    mark    TEXT PRIMARY KEY,
    sent_ms INTEGER NOT NULL,
    link    TEXT
) STRICT;

-- `outcome` is NULL until the delivery has been handled.
CREATE TABLE webhook_deliveries (
    seq      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    item     TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    due_ms   INTEGER NOT NULL,
    outcome  TEXT
) STRICT;
CREATE INDEX waiting_deliveries ON webhook_deliveries (due_ms) WHERE outcome IS NULL;

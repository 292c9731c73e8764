-- Derived from the journal, in the transaction that appends to it.
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    started_ms INTEGER NOT NULL,
    label      TEXT NOT NULL,
    owner      TEXT NOT NULL,
    status     TEXT NOT NULL,
    summary    TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_time ON runs (started_ms);
CREATE INDEX runs_by_status ON runs (status, started_ms);

-- The last verdict that counts, for each entry of each run.
CREATE TABLE results (
    run_id  TEXT NOT NULL,
    entry   INTEGER NOT NULL,
    suite   TEXT NOT NULL,
    case_id TEXT NOT NULL,
    at_ms   INTEGER NOT NULL,
    result  TEXT NOT NULL,
    PRIMARY KEY (run_id, entry)
) STRICT, WITHOUT ROWID;
CREATE INDEX results_by_case ON results (suite, case_id, at_ms);

-- The newest is the active one. The default fleet has no row.
CREATE TABLE fleets (
    seq   INTEGER PRIMARY KEY,
    id    TEXT NOT NULL UNIQUE,
    about TEXT NOT NULL
) STRICT;

-- Workers that were spawned. General ones need no row.
CREATE TABLE workers (
    seq   INTEGER PRIMARY KEY,
    fleet TEXT NOT NULL,
    about TEXT NOT NULL
) STRICT;

-- What a worker is doing and has done. A worker is taken while its lock file is held.
CREATE TABLE worker_activity (
    worker   TEXT PRIMARY KEY,
    activity TEXT NOT NULL
) STRICT;

-- Jobs that wait for a worker.
CREATE TABLE worker_queue (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    job      TEXT NOT NULL,
    need     TEXT NOT NULL,
    priority INTEGER NOT NULL
) STRICT;

-- What the fleet knows of a job beyond its state.
CREATE TABLE job_details (
    job     TEXT PRIMARY KEY,
    details TEXT NOT NULL
) STRICT;

CREATE TRIGGER job_forgotten AFTER DELETE ON jobs BEGIN
    DELETE FROM job_details WHERE job = old.id;
    DELETE FROM worker_queue WHERE job = old.id;
END;

-- What a step's SARIF said. No findings is a row too: that something was checked.
CREATE TABLE scans (
    seq        INTEGER PRIMARY KEY,
    step       TEXT NOT NULL,
    at_ms      INTEGER NOT NULL,
    build      TEXT,
    git_commit TEXT,
    findings   TEXT NOT NULL
) STRICT;

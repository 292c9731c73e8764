-- A result's `seq` becomes its time in milliseconds times 2^20, plus a number that tells results
-- of one moment apart. Every machine of a team then has its results in the same order.
CREATE TEMP TABLE ranks (old INTEGER PRIMARY KEY, new INTEGER);

INSERT INTO ranks
    SELECT seq, (max(coalesce(CAST(unixepoch(about ->> '$.at', 'subsec') * 1000 AS INTEGER), 0))
                 OVER (ORDER BY seq) << 20) + seq
    FROM executions;
UPDATE executions SET seq = new FROM ranks WHERE old = seq;
UPDATE test_results SET execution = new FROM ranks WHERE old = execution;
UPDATE tests SET last_seen = new FROM ranks WHERE old = last_seen;
DELETE FROM ranks;

INSERT INTO ranks SELECT seq, (max(at_ms) OVER (ORDER BY seq) << 20) + seq FROM coverage_reports;
UPDATE coverage_reports SET seq = new FROM ranks WHERE old = seq;
UPDATE coverage_files SET report = new FROM ranks WHERE old = report;
DELETE FROM ranks;

INSERT INTO ranks SELECT seq, (max(at_ms) OVER (ORDER BY seq) << 20) + seq FROM scans;
UPDATE scans SET seq = new FROM ranks WHERE old = seq;
DROP TABLE ranks;

-- In merged runs, a retest or a rejection could hide a failure that its author had not seen.
INSERT OR IGNORE INTO outdated_runs
    SELECT DISTINCT run_id FROM events WHERE run_id IS NOT NULL
    GROUP BY run_id, clock HAVING count(*) > 1;

-- How far this database and the team's server agree. It has one row once the project is shared.
CREATE TABLE team (
    project          TEXT NOT NULL,
    machine          INTEGER NOT NULL,
    -- Random, and new whenever everything is compared again.
    epoch            INTEGER NOT NULL,
    -- Rises with each step, so that two processes never take the same one.
    version          INTEGER NOT NULL DEFAULT 0,
    -- The last position that was read. NULL until the server has listed its streams.
    cursor           INTEGER,
    -- The furthest row that is known to be on the server, and when it arrived there.
    witness          INTEGER NOT NULL DEFAULT 0,
    witness_us       INTEGER NOT NULL DEFAULT 0,
    clock_offset_ms  INTEGER NOT NULL DEFAULT 0,
    -- The project and the server that last had the witness, in words.
    place            TEXT,
    -- Set only inside a transaction, whose records are then not sent back.
    is_receiving     INTEGER NOT NULL DEFAULT 0
) STRICT;

-- What the server may lack. `item` is the `seq` of an event, a coverage report or a scan, or else
-- the record's id. A stream is a run's id, 'notes' or 'results'.
CREATE TABLE team_unsent (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    stream TEXT NOT NULL,
    kind   TEXT NOT NULL,
    item   ANY NOT NULL,
    -- Above 0, it replaces what the server has.
    edits  INTEGER NOT NULL DEFAULT 0,
    UNIQUE (kind, item)
) STRICT;
CREATE INDEX team_unsent_by_stream ON team_unsent (stream, seq);

-- The records that have changed since they were written. A server's older backup lacks that.
CREATE TABLE team_revised (
    kind TEXT NOT NULL,
    item ANY NOT NULL,
    PRIMARY KEY (kind, item)
) STRICT, WITHOUT ROWID;

-- The streams that have yet to be read from `after` up to the cursor.
CREATE TABLE team_backlog (
    stream     TEXT PRIMARY KEY,
    after      INTEGER NOT NULL,
    last       INTEGER NOT NULL,
    is_current INTEGER NOT NULL
) STRICT;

CREATE TABLE team_set_aside (
    position INTEGER PRIMARY KEY,
    role     TEXT NOT NULL,
    reason   TEXT NOT NULL
) STRICT;

-- What a teammate has purged, until it is off this disk too. `event` is NULL where the database
-- itself has already changed.
CREATE TABLE team_erasures (
    seq   INTEGER PRIMARY KEY AUTOINCREMENT,
    event TEXT
) STRICT;

-- Writing to this view notes that a record is new, or has changed.
CREATE VIEW team_changes (stream, kind, item, is_edit) AS SELECT NULL, NULL, NULL, NULL WHERE 0;
CREATE TRIGGER team_changed INSTEAD OF INSERT ON team_changes BEGIN
    INSERT INTO team_revised SELECT new.kind, new.item WHERE new.is_edit ON CONFLICT DO NOTHING;
    INSERT INTO team_unsent (stream, kind, item, edits)
        SELECT new.stream, new.kind, new.item, new.is_edit FROM team WHERE NOT is_receiving
        ON CONFLICT DO UPDATE SET edits = edits + 1;
END;

CREATE TRIGGER event_added AFTER INSERT ON events
WHEN (SELECT NOT is_receiving FROM team)
    AND (new.run_id IS NOT NULL OR new.kind != 'run_rewritten.v1') BEGIN
    INSERT INTO team_changes VALUES (coalesce(new.run_id, 'notes'), 'event', new.seq, 0);
END;
CREATE TRIGGER event_changed AFTER UPDATE ON events BEGIN
    INSERT INTO team_changes VALUES (coalesce(new.run_id, 'notes'), 'event', new.seq, 1);
END;

CREATE TRIGGER suggestion_added AFTER INSERT ON suggestions BEGIN
    INSERT INTO team_changes VALUES ('notes', 'suggestion', new.id, 0);
END;
CREATE TRIGGER suggestion_changed AFTER UPDATE ON suggestions WHEN new.body != old.body BEGIN
    INSERT INTO team_changes VALUES ('notes', 'suggestion', new.id, 1);
END;

CREATE TRIGGER execution_added AFTER INSERT ON executions BEGIN
    INSERT INTO team_changes VALUES ('results', 'execution', new.id, 0);
END;
CREATE TRIGGER execution_changed AFTER UPDATE OF about ON executions BEGIN
    INSERT INTO team_changes VALUES ('results', 'execution', new.id, 1);
END;
CREATE TRIGGER test_result_changed AFTER UPDATE OF attempts ON test_results BEGIN
    INSERT INTO team_changes
        SELECT 'results', 'execution', id, 1 FROM executions WHERE seq = new.execution;
END;
CREATE TRIGGER test_renamed AFTER UPDATE OF suite, name ON tests BEGIN
    INSERT INTO team_changes SELECT 'results', 'execution', id, 1 FROM executions
        WHERE seq IN (SELECT execution FROM test_results WHERE test = new.id);
END;

CREATE TRIGGER coverage_added AFTER INSERT ON coverage_reports BEGIN
    INSERT INTO team_changes VALUES ('results', 'coverage', new.seq, 0);
END;
CREATE TRIGGER scan_added AFTER INSERT ON scans BEGIN
    INSERT INTO team_changes VALUES ('results', 'scan', new.seq, 0);
END;

-- Case files are read again, since `covers` has gained a meaning.
UPDATE case_files SET stamp = 0;

-- What each test file ran when it was measured alone. It says nothing of any build, and stays on
-- this machine. `measurement` has the functions, and a hash of the code that they depend on.
CREATE TABLE test_measurements (
    file        TEXT PRIMARY KEY,
    measurement TEXT NOT NULL
) STRICT;

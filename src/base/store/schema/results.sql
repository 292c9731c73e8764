-- One run of automated tests, or one import. `about` has all of it but the tests.
CREATE TABLE executions (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    build      TEXT,
    git_commit TEXT,
    about      TEXT NOT NULL
) STRICT;

CREATE INDEX executions_by_build ON executions (build);
CREATE INDEX executions_by_commit ON executions (git_commit);

-- Every automated test seen so far, and what its results say of it.
CREATE TABLE tests (
    id          INTEGER PRIMARY KEY,
    suite       TEXT NOT NULL,
    name        TEXT NOT NULL,
    file        TEXT,
    unit        TEXT,
    runs        INTEGER NOT NULL,
    failures    REAL NOT NULL,
    recent_rate REAL NOT NULL,
    usual_ms    REAL,
    last_seen   INTEGER NOT NULL,
    UNIQUE (suite, name)
) STRICT;

-- `attempts` is in order; the last one decides.
CREATE TABLE test_results (
    execution INTEGER NOT NULL,
    place     INTEGER NOT NULL,
    test      INTEGER NOT NULL,
    attempts  TEXT NOT NULL,
    PRIMARY KEY (execution, place)
) STRICT, WITHOUT ROWID;

CREATE INDEX test_results_by_test ON test_results (test, execution);

CREATE TABLE coverage_reports (
    seq        INTEGER PRIMARY KEY,
    execution  TEXT,
    at_ms      INTEGER NOT NULL,
    build      TEXT,
    git_commit TEXT,
    changes    TEXT,
    totals     TEXT NOT NULL
) STRICT;

-- `hits` has the file's lines, branches and functions.
CREATE TABLE coverage_files (
    report INTEGER NOT NULL,
    path   TEXT NOT NULL,
    hits   TEXT NOT NULL,
    PRIMARY KEY (report, path)
) STRICT;

CREATE TABLE workflows (
    id    TEXT PRIMARY KEY,
    about TEXT NOT NULL
) STRICT;

-- `id` is its job's. An execution and those that resume it share `line`.
CREATE TABLE workflow_executions (
    seq      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    workflow TEXT NOT NULL,
    line     TEXT NOT NULL,
    about    TEXT NOT NULL
) STRICT;

CREATE TABLE workflow_checkpoints (
    seq       INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    execution TEXT NOT NULL,
    about     TEXT NOT NULL
) STRICT;
CREATE INDEX checkpoints_by_execution ON workflow_checkpoints (execution, seq);

CREATE TRIGGER workflow_execution_forgotten AFTER DELETE ON workflow_executions BEGIN
    DELETE FROM workflow_checkpoints WHERE execution = old.id;
END;

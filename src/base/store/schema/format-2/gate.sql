-- Merged runs, whose totals were derived while a conflict could count as passed.
CREATE TABLE outdated_runs (run_id TEXT PRIMARY KEY) STRICT;
INSERT INTO outdated_runs
    SELECT DISTINCT run_id FROM events WHERE run_id IS NOT NULL
    GROUP BY run_id, clock HAVING count(*) > 1;

-- A case keeps its id when its suite is renamed.
CREATE INDEX results_by_id ON results (case_id, at_ms);
CREATE INDEX case_files_by_id ON case_files (id);
CREATE INDEX results_failed ON results (suite, case_id)
    WHERE result ->> 'outcome' IN ('failed', 'blocked');

ALTER TABLE scans ADD COLUMN changes TEXT;

-- What the last analysis measured, for the next one's trend.
CREATE TABLE quality_figures (
    metric TEXT PRIMARY KEY,
    at_ms  INTEGER NOT NULL,
    value  REAL NOT NULL
) STRICT;

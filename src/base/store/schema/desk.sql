-- Where each person was in each run.
CREATE TABLE places (
    user    TEXT NOT NULL,
    run_id  TEXT NOT NULL,
    used_ms INTEGER NOT NULL,
    place   TEXT NOT NULL,
    PRIMARY KEY (user, run_id)
) STRICT;

-- Text that was typed and not yet saved.
CREATE TABLE drafts (
    user    TEXT NOT NULL,
    subject TEXT NOT NULL,
    text    TEXT NOT NULL,
    PRIMARY KEY (user, subject)
) STRICT;

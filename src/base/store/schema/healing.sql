-- What passing tests saw. `locator` is a hash, since a selector may quote a typed value.
CREATE TABLE fingerprints (
    locator TEXT NOT NULL,
    page    TEXT NOT NULL,
    seen_ms INTEGER NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (locator, page)
) STRICT;
CREATE INDEX fingerprints_by_page ON fingerprints (page, seen_ms);

-- Response times and approved images, by what they are of.
CREATE TABLE baselines (
    subject TEXT PRIMARY KEY,
    body    TEXT NOT NULL
) STRICT;

CREATE TABLE suggestions (
    id      TEXT PRIMARY KEY,
    state   TEXT NOT NULL,
    subject TEXT NOT NULL,
    page    TEXT,
    body    TEXT NOT NULL
) STRICT;
CREATE INDEX suggestions_by_state ON suggestions (state);
CREATE INDEX suggestions_by_subject ON suggestions (subject);

-- The pages on which locators broke, under the SHA-256 of `body`.
CREATE TABLE broken_pages (
    hash TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;

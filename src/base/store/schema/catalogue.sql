-- A cache of the case files, with a row for each scenario of a feature.
-- `id` is NULL where a file could not become a case.
CREATE TABLE case_files (
    file INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    suite TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    -- The stamp of the shared steps, for a file that uses any.
    shared_stamp INTEGER,
    id TEXT COLLATE NOCASE,
    title TEXT,
    priority TEXT,
    component TEXT,
    tags TEXT,
    description TEXT,
    estimated_seconds INTEGER,
    has_automation INTEGER,
    step_count INTEGER
) STRICT;

CREATE INDEX case_files_by_path ON case_files (path);

-- Of two files with one id the shorter name is the case: the other is usually its copy.
CREATE INDEX case_files_by_key ON case_files (suite, id, length(path), path);

-- Apart from case_files, so that listing reads few pages.
CREATE TABLE case_texts (
    file INTEGER PRIMARY KEY,
    content TEXT,
    findings TEXT NOT NULL,
    id_line INTEGER,
    depends_on_line INTEGER
) STRICT;

-- A cache of the project's documents, by section.
CREATE TABLE doc_files (
    path TEXT PRIMARY KEY,
    stamp INTEGER NOT NULL
) STRICT;

CREATE TABLE doc_sections (
    section INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    line INTEGER NOT NULL
) STRICT;

CREATE INDEX doc_sections_by_path ON doc_sections (path);

-- Its rowid is doc_sections.section.
CREATE VIRTUAL TABLE doc_words USING fts5 (
    heading, text, title, tokenize = 'porter unicode61 remove_diacritics 2'
);

-- What a person has said of the columns of a file or folder that they imported.
CREATE TABLE import_choices (
    source  TEXT PRIMARY KEY,
    choices TEXT NOT NULL
) STRICT;

-- Suites now nest, so the catalogue is read anew from the files.
UPDATE case_files SET stamp = 0;

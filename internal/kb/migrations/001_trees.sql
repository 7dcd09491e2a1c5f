CREATE TABLE threads (
    n         INTEGER PRIMARY KEY,
    source    TEXT NOT NULL,
    id        TEXT NOT NULL,
    digest    BLOB NOT NULL,
    extractor TEXT NOT NULL,
    UNIQUE (source, id)
) STRICT;

CREATE TABLE cursors (
    source TEXT PRIMARY KEY,
    cursor TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE stale (vulnerabilities INTEGER NOT NULL) STRICT;
INSERT INTO stale VALUES (0);

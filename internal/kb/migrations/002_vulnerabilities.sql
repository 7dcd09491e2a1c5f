-- Times are Unix seconds, and 0 is unknown. Lists are plain text, which is
-- several times faster to scan than JSON.
CREATE TABLE vulnerabilities (
    n           INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    origin      TEXT NOT NULL, -- empty if merged from vulnerability_copies
    published   INTEGER NOT NULL,
    modified    INTEGER NOT NULL,
    rejected    INTEGER NOT NULL,
    disputed    INTEGER NOT NULL,
    assigner    TEXT NOT NULL,
    cwes        TEXT NOT NULL, -- between spaces, as are the next three
    aliases     TEXT NOT NULL,
    upstream    TEXT NOT NULL,
    ssvc        TEXT NOT NULL,
    scores      TEXT NOT NULL, -- lines of "version score vector source"
    products    TEXT NOT NULL, -- lines of "vendor name"
    description TEXT NOT NULL
) STRICT;

CREATE INDEX vulnerabilities_rejected ON vulnerabilities (n) WHERE rejected;

-- These are most of a record's bytes, and ranking never reads them.
CREATE TABLE vulnerability_references (
    n    INTEGER PRIMARY KEY,
    urls TEXT NOT NULL
) STRICT;

-- Each origin's copy, kept only for records that have several.
CREATE TABLE vulnerability_copies (
    id     TEXT NOT NULL,
    origin TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (id, origin)
) STRICT;

CREATE TABLE vulnerability_aliases (
    alias TEXT NOT NULL,
    id    TEXT NOT NULL,
    PRIMARY KEY (alias, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE vulnerability_evidence (
    id         TEXT NOT NULL,
    kind       TEXT NOT NULL,
    ref        TEXT NOT NULL,
    date       INTEGER NOT NULL,
    undated    INTEGER NOT NULL,
    due        INTEGER NOT NULL,
    ransomware INTEGER NOT NULL,
    PRIMARY KEY (id, kind, ref)
) STRICT, WITHOUT ROWID;

CREATE TABLE epss_days (
    day   INTEGER PRIMARY KEY,
    model TEXT NOT NULL,
    size  INTEGER NOT NULL
) STRICT;

-- A row holds the scores of up to a thousand ids that differ only in their last
-- three digits, so that a day is some hundreds of rows, not 300,000.
CREATE TABLE epss_blocks (
    day    INTEGER NOT NULL REFERENCES epss_days ON DELETE CASCADE,
    prefix TEXT NOT NULL,
    scores BLOB NOT NULL,
    PRIMARY KEY (day, prefix)
) STRICT;

-- What was last imported from each path or address.
CREATE TABLE feed_marks (
    source  TEXT PRIMARY KEY,
    version TEXT NOT NULL,
    size    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The revision grows with every change to the tables above.
CREATE TABLE feed_state (
    revision     INTEGER NOT NULL,
    kev_released INTEGER NOT NULL
) STRICT;
INSERT INTO feed_state VALUES (0, 0);

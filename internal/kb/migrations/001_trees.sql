-- Every mined thread, with or without a tree.
CREATE TABLE threads (
    n         INTEGER PRIMARY KEY,
    source    TEXT NOT NULL,
    id        TEXT NOT NULL,
    digest    BLOB NOT NULL,
    extractor TEXT NOT NULL,
    thread    TEXT NOT NULL, -- JSON
    UNIQUE (source, id)
) STRICT;

-- The CVEs that each thread names.
CREATE TABLE mentions (
    thread INTEGER NOT NULL,
    id     TEXT NOT NULL,
    PRIMARY KEY (thread, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE cursors (
    source TEXT PRIMARY KEY,
    cursor TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Each tree as it was mined or imported. Those of one cluster are merged when
-- read, so a merge loses nothing, costs no write and can't form a cycle.
CREATE TABLE trees (
    n           INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    thread      INTEGER NOT NULL, -- 0 for an imported tree
    origin      TEXT NOT NULL,    -- knows the tree again when its thread or file comes back
    shape       INTEGER NOT NULL, -- a hash of its wording and gates
    goal        INTEGER NOT NULL, -- a hash of the loose one of merge.Keys
    key         INTEGER NOT NULL, -- the goal if a drawn tree has it, else the strict key
    cluster     INTEGER NOT NULL, -- the pin if there is one, else the key
    -- What review has set.
    status      TEXT NOT NULL,
    recheck     INTEGER NOT NULL,
    pin         INTEGER NOT NULL,
    lead        INTEGER NOT NULL,
    edit        INTEGER NOT NULL,
    holds       INTEGER NOT NULL,
    -- What searches ask for.
    source      TEXT NOT NULL,
    created     TEXT NOT NULL,
    cwe         TEXT NOT NULL,
    stride      TEXT NOT NULL,
    readability REAL NOT NULL,
    cve         INTEGER NOT NULL DEFAULT 0, -- a link.Novelty, as are the next two
    capec       INTEGER NOT NULL DEFAULT 0,
    novelty     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX trees_by_thread ON trees (thread, origin);
CREATE INDEX trees_by_goal ON trees (goal, key);
CREATE INDEX trees_by_cluster ON trees (cluster, status = 'rejected', lead DESC, status, thread != 0, readability DESC, created, id, novelty, recheck);
CREATE INDEX trees_by_date ON trees (created DESC, id, status, novelty, cwe, stride, source, cluster);
CREATE INDEX trees_by_cwe ON trees (cwe, created DESC, id);
CREATE INDEX trees_reviewed ON trees (created DESC, id, status) WHERE status != 'pending';
CREATE INDEX trees_waiting ON trees (readability DESC, id, novelty, cwe, stride, source, created, cluster, status, recheck) WHERE status = 'pending' OR recheck;

-- Apart from trees, to keep those rows short.
CREATE TABLE bodies (
    tree     INTEGER PRIMARY KEY,
    body     TEXT NOT NULL, -- JSON
    accepted TEXT           -- what the reviewer saw, while the tree awaits a recheck
) STRICT;

-- Terms from package words, by trees.n.
CREATE VIRTUAL TABLE terms USING fts5 (
    goal, labels, evidence,
    content = '', contentless_delete = 1, tokenize = "ascii tokenchars '_'"
);

-- The merge.Meaning of each distinct goal, by trees.goal.
CREATE VIRTUAL TABLE goals USING fts5 (meaning, content = '', tokenize = "ascii tokenchars '_'");

CREATE TABLE links (
    tree  INTEGER NOT NULL,
    id    TEXT NOT NULL,
    score REAL NOT NULL,
    named INTEGER NOT NULL,
    PRIMARY KEY (tree, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_id ON links (id, score);

-- An edited tree stands in for the trees that it was made from.
CREATE TABLE edits (
    n       INTEGER PRIMARY KEY, -- that of its review
    body    TEXT NOT NULL,
    sources TEXT NOT NULL        -- JSON: the thread of each tree that it was made from
) STRICT;

CREATE TABLE reviews (
    n        INTEGER PRIMARY KEY,
    time     INTEGER NOT NULL,
    reviewer TEXT NOT NULL,
    action   TEXT NOT NULL,
    tree     TEXT NOT NULL,
    detail   TEXT NOT NULL,
    note     TEXT NOT NULL,
    undone   INTEGER NOT NULL DEFAULT 0
) STRICT;

-- What a review found, for undoing it.
CREATE TABLE reviewed (
    review  INTEGER NOT NULL,
    tree    INTEGER NOT NULL,
    status  TEXT NOT NULL,
    recheck INTEGER NOT NULL,
    pin     INTEGER NOT NULL,
    lead    INTEGER NOT NULL,
    edit    INTEGER NOT NULL,
    holds   INTEGER NOT NULL,
    PRIMARY KEY (review, tree)
) STRICT, WITHOUT ROWID;
CREATE INDEX reviewed_by_tree ON reviewed (tree);

CREATE TABLE catalogs (
    name    TEXT PRIMARY KEY,
    version TEXT NOT NULL,
    date    TEXT NOT NULL
) STRICT;

CREATE TABLE catalog_entries (
    id    TEXT PRIMARY KEY,
    name  TEXT NOT NULL,
    date  TEXT NOT NULL, -- of the release that it came from
    entry TEXT NOT NULL  -- JSON
) STRICT;

-- The parts of a link.CVEs.
CREATE TABLE cve_index (
    n    INTEGER PRIMARY KEY,
    list INTEGER NOT NULL,
    data BLOB NOT NULL
) STRICT;

-- One row, which says how far links lag behind what was imported.
CREATE TABLE stale (
    vulnerabilities INTEGER NOT NULL, -- set while cve_index needs building
    generation      INTEGER NOT NULL, -- changes with cve_index and CAPEC
    next_tree       INTEGER           -- where relinking goes on; null when done
) STRICT;
INSERT INTO stale VALUES (0, 0, NULL);

-- The coordinators and workers that are alive. Each renews its row every second.
CREATE TABLE synat.members (
    id        text PRIMARY KEY,
    extractor text NOT NULL,
    cores     integer NOT NULL, -- 0 for a coordinator
    jobs      bigint[] NOT NULL, -- those that a worker has in hand
    seen      timestamptz NOT NULL
);

-- What each job has to label, then its labels. They are not in the job's own row,
-- which River indexes whole and returns at every change.
CREATE TABLE synat.shards (
    run     text NOT NULL, -- the coordinator's id
    n       bigint NOT NULL,
    job     bigint NOT NULL UNIQUE,
    threads bytea NOT NULL,
    labels  bytea,
    PRIMARY KEY (run, n)
);

-- A shard lives for seconds, which is not worth compressing it for.
ALTER TABLE synat.shards ALTER threads SET STORAGE EXTERNAL, ALTER labels SET STORAGE EXTERNAL;

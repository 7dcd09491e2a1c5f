-- Today's forecast, which package rank can always compute again.
CREATE TABLE forecasts (
    n       INTEGER PRIMARY KEY, -- of the vulnerability
    rank    INTEGER NOT NULL,
    score   REAL NOT NULL,
    reasons TEXT NOT NULL        -- one a line
) STRICT;

CREATE INDEX forecasts_rank ON forecasts (rank);

-- What the forecasts were computed from.
CREATE TABLE forecast_state (
    revision INTEGER NOT NULL, -- as in feed_state
    version  INTEGER NOT NULL, -- of the method
    day      INTEGER NOT NULL,
    caveat   TEXT NOT NULL
) STRICT;
INSERT INTO forecast_state VALUES (0, 0, 0, '');

-- Times are UTC. `revision` counts the workspace's commits, so any earlier state can be derived again.
CREATE TABLE meta (format INTEGER NOT NULL, revision BIGINT NOT NULL);

CREATE TABLE contracts (
    dataset VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    text VARCHAR NOT NULL,
    folder VARCHAR NOT NULL,
    timezone VARCHAR NOT NULL,
    given BOOLEAN NOT NULL,  -- it came with a scan, rather than from an edit or a decision
    author VARCHAR NOT NULL,
    saved_at TIMESTAMP NOT NULL,
    decision BIGINT
);

CREATE TABLE batches (
    id BIGINT NOT NULL,
    dataset VARCHAR NOT NULL,
    time TIMESTAMP NOT NULL,
    rows BIGINT NOT NULL,
    file VARCHAR NOT NULL,       -- bronze, relative to the workspace
    checksum VARCHAR NOT NULL,   -- the file's SHA-256
    kept VARCHAR[],              -- once the batch is pruned: the key columns, which are all that the file still has
    numbered BOOLEAN NOT NULL,   -- the file has a column of row numbers; otherwise a row's position is its number
    role VARCHAR NOT NULL,       -- first, late, replacement, undated, deletions or updates
    source VARCHAR NOT NULL,
    notes VARCHAR[] NOT NULL,
    scanned_at TIMESTAMP NOT NULL,
    revision BIGINT NOT NULL,
    storage VARCHAR,             -- the folder in a cluster's storage that has the rows; `file` is then an excerpt
    engine VARCHAR,              -- that cluster's address
    set_aside BIGINT DEFAULT 0,  -- how many of its rows are no data, such as totals
    ranks_at TIMESTAMP,          -- for a batch that was dated in the future: the time that stands for its age
    batch_by VARCHAR,            -- the column by which its source was split into days
    failures VARCHAR[],          -- a sentence for each learned check that could not run on it
    digest VARCHAR               -- once it is pruned: the sum of its rows' digests
);

-- The highest id that a deleted dataset had in a table, so that no id is given out twice.
CREATE TABLE retired_ids (name VARCHAR NOT NULL, id BIGINT NOT NULL);

-- How a batch is read. A decision may append another reading; the latest that is not undone counts.
CREATE TABLE readings (batch BIGINT NOT NULL, reading VARCHAR NOT NULL, decision BIGINT);

CREATE TABLE profiles (batch BIGINT NOT NULL, profile VARCHAR NOT NULL);

CREATE TABLE metrics (
    batch BIGINT NOT NULL,
    key VARCHAR NOT NULL,
    label VARCHAR NOT NULL,
    value DOUBLE,
    "column" VARCHAR,
    segment VARCHAR,
    expected DOUBLE,
    low DOUBLE,
    high DOUBLE
);

-- What detectors have fitted. A cache: any row may be deleted.
CREATE TABLE fitted (dataset VARCHAR NOT NULL, detector VARCHAR NOT NULL, state VARCHAR NOT NULL);

-- A line for each incremental pull that moved its mark. `origin` is a digest of the address, query and column.
CREATE TABLE watermarks (
    dataset VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    value VARCHAR NOT NULL,
    highest DOUBLE NOT NULL,
    batch BIGINT NOT NULL  -- the newest, once the pull was stored
);

-- The next message to read from each Kafka partition.
CREATE TABLE offsets (
    dataset VARCHAR NOT NULL,
    cluster VARCHAR NOT NULL,
    topic VARCHAR NOT NULL,
    partition INTEGER NOT NULL,
    next BIGINT NOT NULL,
    last_message VARCHAR  -- a digest of the one before, by which a topic that was made again is noticed
);

-- Files that the Prefect flow has scanned.
CREATE TABLE scanned_files (path VARCHAR NOT NULL, size BIGINT NOT NULL, modified BIGINT NOT NULL);

-- Cards that someone is to be told of, once. They get their lines in the outbox from a process that knows a route.
CREATE TABLE alerts (card BIGINT NOT NULL, to_people BOOLEAN DEFAULT false, to_topic BOOLEAN DEFAULT false);

CREATE TABLE outbox (
    id BIGINT NOT NULL,
    route VARCHAR NOT NULL,  -- names a setting, and never holds an address
    card BIGINT NOT NULL,
    attempts INTEGER DEFAULT 0,
    over_budget BOOLEAN DEFAULT false,
    outcome VARCHAR,  -- NULL while it waits, then alert, digest or dropped
    settled_at TIMESTAMP
);

-- OpenLineage events that are yet to be sent.
CREATE TABLE lineage_events (batch BIGINT NOT NULL, events VARCHAR NOT NULL, attempts INTEGER DEFAULT 0);

-- The last read of each table: the source's count of rows, a digest of those read, and the dataset's newest batch.
CREATE TABLE table_reads (
    dataset VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    rows BIGINT NOT NULL,
    digest VARCHAR NOT NULL,
    batch BIGINT NOT NULL
);

-- The last run of each dataset's source. `settings` is a digest of them: a source that has changed is due at once.
CREATE TABLE source_runs (
    dataset VARCHAR NOT NULL,
    settings VARCHAR NOT NULL,
    ran_at TIMESTAMP NOT NULL,
    succeeded_at TIMESTAMP,
    rows BIGINT NOT NULL,
    error VARCHAR
);

-- The files that a dataset's source has given, by their path inside its folder.
CREATE TABLE source_files (dataset VARCHAR NOT NULL, path VARCHAR NOT NULL, version VARCHAR NOT NULL);

-- Where gold is published. `owner` is a random mark, which the table or file bears too.
CREATE TABLE publications (
    dataset VARCHAR NOT NULL,
    owner VARCHAR NOT NULL,
    state VARCHAR,  -- of gold, when it was last published
    tried_at TIMESTAMP,
    error VARCHAR
);

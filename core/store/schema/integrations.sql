-- A line for each incremental pull that moved its mark. `origin` is a digest of the address, query and column.
CREATE TABLE watermarks (
    dataset VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    value VARCHAR NOT NULL,
    highest DOUBLE NOT NULL,
    batch BIGINT NOT NULL  -- the workspace's newest, once the pull was stored
);

-- The next message to read from each Kafka partition.
CREATE TABLE offsets (
    dataset VARCHAR NOT NULL,
    cluster VARCHAR NOT NULL,
    topic VARCHAR NOT NULL,
    partition INTEGER NOT NULL,
    next BIGINT NOT NULL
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

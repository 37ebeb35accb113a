CREATE TABLE table_reads (
    dataset VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    rows BIGINT NOT NULL,
    digest VARCHAR NOT NULL,
    batch BIGINT NOT NULL
);

CREATE TABLE source_runs (
    dataset VARCHAR NOT NULL,
    settings VARCHAR NOT NULL,
    ran_at TIMESTAMP NOT NULL,
    succeeded_at TIMESTAMP,
    rows BIGINT NOT NULL,
    error VARCHAR
);

CREATE TABLE source_files (dataset VARCHAR NOT NULL, path VARCHAR NOT NULL, version VARCHAR NOT NULL);

CREATE TABLE publications (
    dataset VARCHAR NOT NULL,
    owner VARCHAR NOT NULL,
    state VARCHAR,
    tried_at TIMESTAMP,
    error VARCHAR
);

ALTER TABLE offsets ADD COLUMN last_message VARCHAR;

-- The groups in which the two sides of a reconciliation differ. Once its finding is decided, they are known gaps.
CREATE TABLE differences (
    dataset VARCHAR NOT NULL,
    finding BIGINT NOT NULL,
    key VARCHAR NOT NULL,
    gap VARCHAR NOT NULL
);

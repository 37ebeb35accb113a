CREATE TABLE differences (
    dataset VARCHAR NOT NULL,
    finding BIGINT NOT NULL,
    key VARCHAR NOT NULL,
    gap VARCHAR NOT NULL
);

-- Every retrain's result. The file is in the store, so that a version is saved whole or not at all.
CREATE TABLE models (
    version INTEGER NOT NULL,
    trained_at TIMESTAMP NOT NULL,
    who VARCHAR NOT NULL,
    labels BIGINT NOT NULL,
    last_decision BIGINT NOT NULL,  -- the latest that it was trained on
    digest VARCHAR NOT NULL,        -- of its labels
    against INTEGER NOT NULL,       -- the version that it was compared with
    promoted BOOLEAN NOT NULL,
    figures VARCHAR NOT NULL,
    libraries VARCHAR NOT NULL,
    file BLOB NOT NULL,
    dataset VARCHAR                 -- whose model of wrong cells it is; NULL for the models of cards
);

-- Only appends: a dataset's latest row names its live version. Version 0 is the built-in checks alone.
CREATE TABLE model_switches (
    id BIGINT NOT NULL, version INTEGER NOT NULL, who VARCHAR NOT NULL, switched_at TIMESTAMP NOT NULL, dataset VARCHAR
);

-- A proposed contract change that was turned down. Only later rejections count towards the next one.
CREATE TABLE declined_changes (dataset VARCHAR NOT NULL, rule VARCHAR NOT NULL, who VARCHAR NOT NULL, declined_at TIMESTAMP NOT NULL);

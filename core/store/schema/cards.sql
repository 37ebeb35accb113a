CREATE TABLE cards (
    id BIGINT NOT NULL,
    dataset VARCHAR NOT NULL,
    signature VARCHAR,  -- a later finding with the same one joins the card while it is open
    tier INTEGER NOT NULL,
    type VARCHAR NOT NULL,
    rule VARCHAR NOT NULL,
    columns VARCHAR[] NOT NULL,
    severity VARCHAR NOT NULL,
    written BOOLEAN NOT NULL,
    raised_cause VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    advice VARCHAR,
    evidence VARCHAR NOT NULL,
    features VARCHAR NOT NULL,  -- as they were when it was raised
    raised_at TIMESTAMP NOT NULL,
    -- The rest is derived from findings and decisions, and rewritten when they change.
    status VARCHAR,
    cause VARCHAR,
    fix VARCHAR,
    count BIGINT,
    fixes BIGINT,
    discards BIGINT,
    times TIMESTAMP[],
    revision BIGINT,
    held BIGINT,
    -- Set by its owners.
    assignee VARCHAR,
    snoozed_until TIMESTAMP
);

CREATE TABLE findings (
    id BIGINT NOT NULL,
    dataset VARCHAR NOT NULL,
    card BIGINT NOT NULL,
    batch BIGINT,  -- NULL for a batch that never came: one from `earliest` to before `latest` fills the gap
    time TIMESTAMP NOT NULL,
    earliest TIMESTAMP,
    latest TIMESTAMP,
    tier INTEGER NOT NULL,
    type VARCHAR NOT NULL,
    rule VARCHAR NOT NULL,
    columns VARCHAR[] NOT NULL,
    variant VARCHAR NOT NULL,
    cause VARCHAR NOT NULL,
    severity VARCHAR NOT NULL,
    written BOOLEAN NOT NULL,
    reason VARCHAR NOT NULL,
    count BIGINT NOT NULL,
    has_rows BOOLEAN NOT NULL,
    holds VARCHAR NOT NULL,  -- while it is open: batch, rows or nothing
    withdraws BOOLEAN NOT NULL,
    renames VARCHAR NOT NULL,
    metrics VARCHAR[] NOT NULL,
    evidence VARCHAR NOT NULL,
    raised_by BIGINT,  -- the decision whose check raised it, and whose undo takes it back
    revision BIGINT NOT NULL,
    status VARCHAR  -- derived
);

CREATE TABLE anomalies (
    finding BIGINT NOT NULL,
    batch BIGINT NOT NULL,
    row BIGINT NOT NULL,
    "column" VARCHAR,
    value VARCHAR,
    action VARCHAR,
    fix VARCHAR,
    detail VARCHAR,
    segment VARCHAR,
    confidence DOUBLE,  -- that the fix is right
    probability DOUBLE,  -- that the value is wrong
    scope VARCHAR  -- the segment as JSON, column to value; `segment` is its label
);

-- Decisions and outcomes only append.
CREATE TABLE decisions (
    id BIGINT NOT NULL,
    dataset VARCHAR NOT NULL,
    card BIGINT,
    card_revision BIGINT,
    verdict VARCHAR NOT NULL,  -- accept, reject, keep, correct, report, undo, recheck or rescan
    whole BOOLEAN NOT NULL,    -- on the card, rather than on single rows of it
    undoes BIGINT[] NOT NULL,
    cause VARCHAR,
    note VARCHAR,
    who VARCHAR NOT NULL,
    decided_at TIMESTAMP NOT NULL,
    revision BIGINT NOT NULL,
    remedy VARCHAR,
    -- The rows that it really moved, and those that it was about which stayed in quarantine, with their cards.
    fixed BIGINT,
    discarded BIGINT,
    released BIGINT,
    held BIGINT,
    held_by BIGINT[]
);

CREATE TABLE outcomes (
    decision BIGINT NOT NULL,
    finding BIGINT NOT NULL,
    batch BIGINT,
    row BIGINT,  -- NULL for the finding as a whole
    -- release: unchanged; set: the cell gets `value`; drop: the row is discarded; clear: it no longer applies;
    -- withdraw: the batch is discarded; hold: the batch stays blocked; write_off: its missing rows will never come
    effect VARCHAR NOT NULL,
    "column" VARCHAR,
    value VARCHAR
);

-- Rows that an owner has looked at: in these columns, each cell that the decision did not set is right.
CREATE TABLE checked_rows (
    decision BIGINT NOT NULL, batch BIGINT NOT NULL, rows BIGINT[] NOT NULL, columns VARCHAR[] NOT NULL
);

ALTER TABLE cards ADD COLUMN held BIGINT;
ALTER TABLE cards ADD COLUMN assignee VARCHAR;
ALTER TABLE cards ADD COLUMN snoozed_until TIMESTAMP;
ALTER TABLE decisions ADD COLUMN remedy VARCHAR;
ALTER TABLE decisions ADD COLUMN fixed BIGINT;
ALTER TABLE decisions ADD COLUMN discarded BIGINT;
ALTER TABLE decisions ADD COLUMN released BIGINT;
ALTER TABLE decisions ADD COLUMN held BIGINT;
ALTER TABLE decisions ADD COLUMN held_by BIGINT[];
CREATE TABLE checked_rows (
    decision BIGINT NOT NULL, batch BIGINT NOT NULL, rows BIGINT[] NOT NULL, columns VARCHAR[] NOT NULL
);

UPDATE cards SET held = greatest(blocked.rows, if(blocked.holds_rows, count, 0)) FROM (
    SELECT card, sum(rows) FILTER (blocks) AS rows, bool_or(NOT blocks) AS holds_rows
    FROM (SELECT DISTINCT card, batch, holds = 'batch' AS blocks FROM findings WHERE status = 'open' AND holds <> 'nothing')
    JOIN batches ON batches.id = batch GROUP BY card
) blocked WHERE blocked.card = cards.id;

-- Earlier decisions did not record where their rows went, so their counts are those of their outcomes.
UPDATE decisions SET fixed = done.fixed, discarded = done.discarded, released = done.released FROM (
    SELECT decision, max(fixed) AS fixed, max(discarded) AS discarded, max(released) AS released FROM (
        SELECT decision, count_if(edited) AS fixed, count_if(dropped) AS discarded,
            count_if(NOT edited AND NOT dropped) AS released
        FROM (
            SELECT decision, bool_or(effect = 'set') AS edited, bool_or(effect = 'drop') AS dropped
            FROM outcomes WHERE row IS NOT NULL GROUP BY decision, batch, row
        ) GROUP BY decision
        UNION ALL
        SELECT decision, 0, sum(rows) FILTER (effect = 'withdraw'), sum(rows) FILTER (effect IN ('release', 'clear'))
        FROM (
            SELECT DISTINCT decision, batch, effect FROM outcomes
            WHERE row IS NULL AND finding IN (SELECT id FROM findings WHERE holds = 'batch')
        ) JOIN batches ON batches.id = batch GROUP BY decision
    ) GROUP BY decision
) done WHERE done.decision = decisions.id;

-- A confirmed shortfall now waits for its rows. One that later batches have overtaken must not turn a gate red.
INSERT INTO outcomes BY NAME
SELECT decision, finding, f.batch, 'write_off' AS effect FROM outcomes JOIN findings f ON f.id = finding
WHERE row IS NULL AND f.status = 'accepted' AND f.cause IN ('partial_load', 'missing_segment')
    AND f.time < (SELECT max(time) FROM batches WHERE batches.dataset = f.dataset);

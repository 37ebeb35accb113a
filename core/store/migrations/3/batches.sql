ALTER TABLE batches ADD COLUMN set_aside BIGINT DEFAULT 0;
ALTER TABLE batches ADD COLUMN ranks_at TIMESTAMP;
ALTER TABLE batches ADD COLUMN batch_by VARCHAR;
ALTER TABLE batches ADD COLUMN failures VARCHAR[];
ALTER TABLE batches ADD COLUMN digest VARCHAR;
CREATE TABLE retired_ids (name VARCHAR NOT NULL, id BIGINT NOT NULL);
UPDATE readings SET reading = json_merge_patch(reading, json_object('timezone', contracts.timezone))
FROM batches, contracts
WHERE batches.id = readings.batch AND contracts.dataset = batches.dataset
    AND contracts.version = (readings.reading ->> 'contract_version')::INTEGER;

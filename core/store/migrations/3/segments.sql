-- A segment used to be only a label, `a=1, b=2`. Its columns are among those that its finding mentions.
CREATE TEMP TABLE labelled AS
    SELECT finding, segment, list_filter(
        list_transform(names, lambda name: {start: strpos(', ' || segment, ', ' || name || '='), name: name}),
        lambda part: part.start > 0
    ).list_sort() AS parts
    FROM (SELECT DISTINCT finding, segment FROM anomalies WHERE segment IS NOT NULL)
    JOIN (SELECT id AS finding, json_extract_string(evidence, '$.mentions[*]') AS names FROM findings) USING (finding);
CREATE TEMP TABLE scopes AS
    SELECT finding, segment, to_json(map_from_entries(list_transform(parts, lambda part, place: (
        part.name,
        segment[part.start + length(part.name) + 1 : coalesce(parts[place + 1].start - 3, length(segment))]
    ))))::VARCHAR AS scope
    FROM labelled WHERE len(parts) > 0;
UPDATE anomalies SET scope = scopes.scope FROM scopes
    WHERE anomalies.finding = scopes.finding AND anomalies.segment = scopes.segment;
DROP TABLE scopes;
DROP TABLE labelled;
-- The two checks for a slipped decimal point are one rule now.
UPDATE findings SET rule = 'slipped_decimal' WHERE rule = 'decimal_point';
UPDATE cards SET rule = 'slipped_decimal', signature = replace(signature, '"decimal_point"', '"slipped_decimal"')
    WHERE rule = 'decimal_point';

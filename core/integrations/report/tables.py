"""The report's tables, as queries over what `gathering` loads."""

_DAYS = " UNION ".join(f"SELECT day FROM {table}" for table in ("batches", "findings", "decisions"))

TABLES = {
    "dim_dataset": "SELECT dataset, owner, timezone, load FROM datasets ORDER BY dataset",
    "dim_day": f"""
        SELECT day, year(day) AS year, month(day) AS month, date_trunc('week', day)::DATE AS week_start,
            isodow(day) AS weekday
        FROM (
            SELECT unnest(generate_series(min(day), max(day), INTERVAL 1 DAY))::DATE AS day FROM ({_DAYS})
        ) ORDER BY day""",
    "fact_rows": """
        SELECT dataset, day, count(*) AS batches, count(*) FILTER (standing = 'blocked') AS blocked_batches,
            sum(rows)::BIGINT AS bronze_rows, sum(gold)::BIGINT AS gold_rows,
            sum(quarantine)::BIGINT AS quarantined_rows, sum(discarded)::BIGINT AS discarded_rows,
            sum(if(standing = 'live' AND NOT pruned, flagged, 0))::BIGINT AS flagged_rows,
            sum(if(pruned, 0, set_aside))::BIGINT AS set_aside_rows, sum(if(pruned, rows, 0))::BIGINT AS pruned_rows
        FROM batches GROUP BY dataset, day ORDER BY dataset, day""",
    "fact_completeness": """
        SELECT dataset, day, name AS column_name, sum(cells)::BIGINT AS cells, sum(missing)::BIGINT AS missing_cells
        FROM batches JOIN blanks USING (id) WHERE standing NOT IN ('replaced', 'removed')
        GROUP BY ALL ORDER BY ALL""",
    "fact_freshness": """
        WITH arrived AS (
            SELECT dataset, day, max(epoch(scanned_at - time)) / 3600 AS delay_hours, max(gap) / 3600 AS gap_hours
            FROM (
                SELECT *, epoch(time - lag(time) OVER (PARTITION BY dataset ORDER BY time)) AS gap
                FROM batches WHERE role = 'first' AND standing <> 'removed'
            ) GROUP BY dataset, day
        ), flagged AS (
            SELECT dataset, day, count(*) FILTER (rule = 'missing_batch') AS missed_batches,
                count(DISTINCT batch) AS stale_batches, count(*) FILTER (rule = 'source_failed') AS source_failures
            FROM findings ANTI JOIN (SELECT id AS batch FROM batches WHERE standing = 'removed') USING (batch)
            WHERE status <> 'rejected' AND (rule IN ('missing_batch', 'source_failed') OR raised_cause = 'stale_data')
            GROUP BY dataset, day
        )
        SELECT dataset, day, round(delay_hours, 3) AS delay_hours, round(gap_hours, 3) AS gap_hours,
            coalesce(missed_batches, 0) AS missed_batches, coalesce(stale_batches, 0) AS stale_batches,
            coalesce(source_failures, 0) AS source_failures
        FROM arrived FULL JOIN flagged USING (dataset, day) ORDER BY dataset, day""",
    "fact_anomalies": """
        SELECT dataset, day, card, tier, type, rule, column_names, cause, severity, status,
            sum(count)::BIGINT AS anomalous_records, holds, assignee,
            timezone(timezone, timezone('UTC', snoozed_until))::DATE AS snoozed_until
        FROM findings JOIN datasets USING (dataset) GROUP BY ALL ORDER BY ALL""",
    "fact_decisions": """
        SELECT dataset, day, card, verdict, who AS decided_by, cause,
            round(epoch(decided_at - raised_at) / 3600, 3) AS hours_to_decide
        FROM decisions ORDER BY dataset, id""",
}

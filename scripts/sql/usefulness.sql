-- The summary and the analyst's tables, a row for each number.
WITH model AS (
    SELECT
        part, tp, fp, tn, fn, mcc_of(tp, fp, tn, fn) AS mcc,
        tp / nullif(tp + fp, 0) AS precision, tp / nullif(tp + fn, 0) AS recall
    FROM confusions() WHERE judge = 'model'
),
totals AS (SELECT part, sum(COLUMNS('matches|alarms')) FROM blocks() GROUP BY part),
warnings AS (
    SELECT part, count(*) AS warned, median(COLUMNS('lead_'))
    FROM leads(), range(matches) GROUP BY part
),
measures AS (
    SELECT * REPLACE (coalesce(warned, 0) AS warned), coalesce(warned, 0) / nullif(matches, 0) AS warned_share
    FROM totals JOIN model USING (part)  LEFT JOIN warnings USING (part)
)
SELECT replace(part, 'cross-', '') || '_' || name AS fact, value
FROM (UNPIVOT (SELECT part, COLUMNS(* EXCLUDE part)::DOUBLE FROM measures) ON COLUMNS(* EXCLUDE part))
ORDER BY fact;

-- Lead: matches by how much earlier they were warned of, in at most 25 bars. A lead is in whole
-- events, or for a horizon that is not counted in whole seconds, minutes, hours or days.
WITH warned AS (FROM leads() WHERE part = leading_part()),
scale AS (
    SELECT
        try_cast(setting('pattern.horizon') AS INT) AS horizon,
        coalesce(list_max([size FOR size IN [60, 3600, 86400] IF longest >= 6 * size]), 1) AS unit
    FROM (SELECT max(lead_seconds) AS longest FROM warned)
),
wholes AS (
    SELECT
        if(horizon IS NULL AND lead_seconds IS NOT NULL, greatest(ceil(lead_seconds / unit), 1), lead_events)::BIGINT AS whole,
        (coalesce(horizon, max(whole) OVER ()) + 24) // 25 AS width,
        matches
    FROM warned, scale
)
SELECT whole - (whole - 1) % width AS lead, lead + width - 1 AS up_to, sum(matches) AS matches
FROM wholes GROUP BY ALL ORDER BY ALL;

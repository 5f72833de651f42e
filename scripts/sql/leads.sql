-- Lead: matches by how many events earlier they were warned of, in at most 25 bars.
WITH bars AS (SELECT (setting('pattern.horizon')::INT + 24) // 25 AS width)
SELECT lead_events - (lead_events - 1) % width AS lead, lead + width - 1 AS up_to, sum(matches) AS matches
FROM leads(), bars WHERE fold IS NOT NULL
GROUP BY ALL ORDER BY ALL;

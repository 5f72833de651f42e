-- The sweep. In a large one neighbouring values share a cell, which has their highest score.
WITH cells AS (
    SELECT
        max_order, threshold, p_min, gamma, score,
        cell(dense_rank() OVER (ORDER BY threshold), count(DISTINCT threshold) OVER (), 21) AS across,
        cell(dense_rank() OVER (ORDER BY p_min), count(DISTINCT p_min) OVER (), 5) AS up,
        cell(dense_rank() OVER (ORDER BY gamma), count(DISTINCT gamma) OVER (), 5) AS map
    FROM trials() SEMI JOIN sweep() USING (search)
)
SELECT
    max_order,
    min(min(threshold)) OVER (PARTITION BY across) AS threshold,
    min(min(p_min)) OVER (PARTITION BY up) AS p_min,
    min(min(gamma)) OVER (PARTITION BY map) AS gamma,
    max(score) AS score
FROM cells GROUP BY max_order, across, up, map
QUALIFY max(score) IS NOT NULL
ORDER BY ALL;

-- The table of searches, and the run's best score, a row for each number.
WITH groups AS (
    SELECT
        row_number() OVER (ORDER BY min(file_row_number)) AS row,
        count(score) AS seeds, min(score) AS lowest, median(score) AS median, max(score) AS highest,
        count_if(score >= sweep_score()) AS reached
    FROM seeded() GROUP BY study, n0, budget
)
SELECT concat('row_', row, '_', name) AS fact, value
FROM (UNPIVOT (SELECT row, COLUMNS(* EXCLUDE row)::DOUBLE FROM groups) ON COLUMNS(* EXCLUDE row))
UNION ALL SELECT 'sweep_score', sweep_score()
UNION ALL SELECT 'best_score', max(score) FROM searches()
ORDER BY fact;

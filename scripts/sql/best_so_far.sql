-- Best score so far: each search after each trial, and the spread over its study's seeds.
SELECT
    study, seed, trial, best_so_far,
    quantile_cont(best_so_far, 0.25) OVER seeds AS p25,
    median(best_so_far) OVER seeds AS median,
    quantile_cont(best_so_far, 0.75) OVER seeds AS p75
FROM progress() SEMI JOIN shown() USING (search)
WHERE best_so_far IS NOT NULL AND 8 * trial >= budget
WINDOW seeds AS (PARTITION BY study, trial)
ORDER BY study, seed, trial;

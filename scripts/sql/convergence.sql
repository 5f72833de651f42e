-- Convergence: the optimiser's highest estimate after each trial, and its spread over the seeds.
SELECT
    seed, trial, estimated_best,
    quantile_cont(estimated_best, 0.25) OVER seeds AS p25,
    median(estimated_best) OVER seeds AS median,
    quantile_cont(estimated_best, 0.75) OVER seeds AS p75
FROM progress() SEMI JOIN optimiser() USING (search) WHERE estimated_best IS NOT NULL
WINDOW seeds AS (PARTITION BY trial)
ORDER BY seed, trial;

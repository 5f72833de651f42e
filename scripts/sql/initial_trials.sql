-- Estimated best by n0, seed by seed, and its spread.
SELECT
    n0, seed, estimated_score AS estimated_best,
    quantile_cont(estimated_score, 0.05) OVER seeds AS p5,
    quantile_cont(estimated_score, 0.25) OVER seeds AS p25,
    median(estimated_score) OVER seeds AS median,
    quantile_cont(estimated_score, 0.75) OVER seeds AS p75,
    quantile_cont(estimated_score, 0.95) OVER seeds AS p95
FROM optimiser_at_each_n0() WHERE estimated_score IS NOT NULL
WINDOW seeds AS (PARTITION BY n0)
ORDER BY n0, seed;

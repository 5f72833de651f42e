-- Best scores: what each search found, and the spread over its study's seeds.
SELECT
    study, seed, score AS best_score, sweep_score() AS sweep_score,
    quantile_cont(score, 0.05) OVER seeds AS p5,
    quantile_cont(score, 0.25) OVER seeds AS p25,
    median(score) OVER seeds AS median,
    quantile_cont(score, 0.75) OVER seeds AS p75,
    quantile_cont(score, 0.95) OVER seeds AS p95
FROM shown() WHERE score IS NOT NULL
WINDOW seeds AS (PARTITION BY study)
ORDER BY file_row_number;

-- Gain over random, seed by seed, and its spread.
SELECT
    study, seed, gain AS gain_in_score,
    quantile_cont(gain, 0.05) OVER seeds AS p5,
    quantile_cont(gain, 0.25) OVER seeds AS p25,
    median(gain) OVER seeds AS median,
    quantile_cont(gain, 0.75) OVER seeds AS p75,
    quantile_cont(gain, 0.95) OVER seeds AS p95
FROM gains() SEMI JOIN shown() USING (search)
WINDOW seeds AS (PARTITION BY study)
ORDER BY study, seed;

-- The paper's claims, a row for each number. A verdict is 1 if the claim holds, and 0 if not.
WITH differences AS (
    SELECT 'close' AS claim, score - sweep_score() AS difference FROM optimiser()
    UNION ALL SELECT 'beats_random', gain FROM gains() SEMI JOIN optimiser() USING (search)
),
samples AS (
    SELECT claim, list(difference ORDER BY difference) AS sorted, count(*) AS size, median(difference) AS median
    FROM differences WHERE difference IS NOT NULL GROUP BY claim
),
-- The sign test: how many values each end of the median's interval may leave out at 95%.
tails AS (
    SELECT claim, sum(2 * exp(lgamma(size + 1) - lgamma(below + 1) - lgamma(size - below + 1) - size * ln(2)))
        OVER (PARTITION BY claim ORDER BY below) AS risk
    FROM samples, range(size) AS ranks(below)
),
ranks AS (SELECT claim, greatest(count_if(risk <= 0.05), 1)::INT AS rank FROM tails GROUP BY claim),

winners AS (
    SELECT first(n0 ORDER BY estimated_score DESC, n0) AS n0 FROM optimiser_at_each_n0() GROUP BY seed
    HAVING count(estimated_score) = (SELECT count(DISTINCT n0) FROM optimiser_at_each_n0())
),
wins AS (
    SELECT n0, count(winners.n0) AS wins
    FROM (SELECT DISTINCT n0 FROM optimiser_at_each_n0()) LEFT JOIN winners USING (n0) GROUP BY n0
),

swept AS (FROM trials() SEMI JOIN sweep() USING (search)),
places AS (
    SELECT
        'swept' AS source, max_order, threshold, gamma,
        if(coalesce(precision, -1) >= coalesce(setting('score.min_precision')::DOUBLE, -1), score, '-inf'::DOUBLE) AS score
    FROM swept WHERE status = 'ok'
    UNION ALL SELECT 'guided', max_order, threshold, gamma, score FROM optimiser()
),
regions AS (
    SELECT source, score, 'max_order' AS claim, max_order = 3 AS inside FROM places
    UNION ALL SELECT source, score, 'threshold', threshold BETWEEN 0.1 AND 0.5 FROM places
    UNION ALL SELECT source, score, 'gamma', gamma > (SELECT (min(gamma) + max(gamma)) / 2 * (1 + 1e-9) FROM swept) FROM places
),
sides AS (
    SELECT claim, max(score) FILTER (inside) AS best_inside, max(score) FILTER (NOT inside) AS best_outside
    FROM regions WHERE source = 'swept' GROUP BY claim
),

seeds AS (
    SELECT claim, count(*) FILTER (difference > 0 OR claim = 'close' AND difference = 0) AS hits, count(*) AS tries
    FROM differences GROUP BY claim
    UNION ALL SELECT 'n0', count(*) FILTER (n0 IN (8, 16)), count(*) FROM winners
    UNION ALL SELECT claim, count(*) FILTER (inside), count(*) FROM regions WHERE source = 'guided' GROUP BY claim
),
-- Wilson's interval, with z * z = 3.841459.
shares AS (
    SELECT
        claim, hits, tries, (hits + 3.841459 / 2) / (tries + 3.841459) AS middle,
        sqrt(3.841459 * (hits * (tries - hits) / tries + 3.841459 / 4)) / (tries + 3.841459) AS reach
    FROM seeds WHERE tries > 0
)

SELECT claim AS fact, (median >= -0.01)::INT::DOUBLE AS value FROM samples WHERE claim = 'close'
UNION ALL SELECT claim, (hits = tries)::INT FROM shares WHERE claim = 'beats_random'
UNION ALL SELECT 'n0', (max(wins) FILTER (n0 IN (8, 16)) > max(wins) FILTER (n0 NOT IN (8, 16)))::INT FROM wins
UNION ALL SELECT claim, (best_inside > best_outside)::INT FROM sides
UNION ALL SELECT claim || '_inside', best_inside FROM sides
UNION ALL SELECT claim || '_outside', best_outside FROM sides
UNION ALL SELECT claim || '_median', median FROM samples
UNION ALL SELECT claim || '_median_low', sorted[rank] FROM samples JOIN ranks USING (claim)
UNION ALL SELECT claim || '_median_high', sorted[-rank] FROM samples JOIN ranks USING (claim)
UNION ALL SELECT claim || '_seeds', hits FROM shares
UNION ALL SELECT claim || '_seeds_low', middle - reach FROM shares
UNION ALL SELECT claim || '_seeds_high', middle + reach FROM shares
UNION ALL SELECT 'beats_random_ties', count(*) FROM differences WHERE claim = 'beats_random' AND difference = 0
UNION ALL SELECT 'beats_random_losses', count(*) FROM differences WHERE claim = 'beats_random' AND difference < 0
UNION ALL SELECT concat('n0_', n0, '_wins'), wins FROM wins
UNION ALL SELECT unnest(['max_order_best', 'threshold_best', 'gamma_best']), unnest([max_order, threshold, gamma]) FROM sweep()
ORDER BY fact;

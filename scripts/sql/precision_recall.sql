-- Precision and recall: the first point in each hundredth of recall, and the markers.
WITH sums AS (
    SELECT
        part, probability, sum(sum(followed)) OVER falling AS tp, sum(sum(not_followed)) OVER falling AS fp,
        sum(sum(followed)) OVER (PARTITION BY part) AS positives
    FROM forecasts() GROUP BY part, probability
    WINDOW falling AS (PARTITION BY part ORDER BY probability DESC)
)
SELECT part AS series, probability AS least_probability, tp / (tp + fp) AS precision, tp / positives AS recall
FROM sums WHERE tp > 0
QUALIFY row_number() OVER (PARTITION BY part, tp * 100 // positives ORDER BY probability DESC) = 1
UNION ALL
SELECT
    CASE judge
        WHEN 'model' THEN 'chosen threshold' WHEN 'paper' THEN 'the paper’s model'
        WHEN 'symbol' THEN 'the present symbol alone' ELSE '“it happened lately”' END,
    NULL, tp / (tp + fp), tp / (tp + fn)
FROM confusions() WHERE part = leading_part() AND tp + fp > 0
ORDER BY series, recall;

-- The highest score at each value of the boosted trees' settings, to two digits.
SELECT figure, printf('%.1e', exact)::DOUBLE AS value, max(score) AS score
FROM (
    UNPIVOT (SELECT score, leaves::DOUBLE AS leaves, rate, rows_per_leaf::DOUBLE AS rows_per_leaf, input_share FROM trials() WHERE status = 'ok')
    ON leaves, rate, rows_per_leaf, input_share INTO NAME figure VALUE exact
)
GROUP BY ALL ORDER BY ALL;

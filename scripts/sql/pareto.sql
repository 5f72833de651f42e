-- Accuracy against cost: the trials that are more accurate than every cheaper one.
SELECT
    if(setting('score.cost') = 'time', train_seconds, work) AS cost, mcc,
    COLUMNS('^(max_order|threshold|p_min|gamma|leaves|rate|rows_per_leaf|input_share)$')
FROM trials() WHERE status = 'ok'
QUALIFY mcc > coalesce(max(mcc) OVER (
    ORDER BY cost, mcc DESC, file_row_number ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
), -2)
ORDER BY cost;

-- Each baseline's MCC, and the jackknife's 95% interval of the model's lead over it.
WITH without_each AS (
    SELECT
        part, unit, judge,
        mcc_of(sum(tp) OVER others, sum(fp) OVER others, sum(tn) OVER others, sum(fn) OVER others) AS mcc
    FROM grouped()
    WINDOW others AS (PARTITION BY part, judge ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW)
),
errors AS (
    SELECT part, rule.judge, count(*) - 1 AS freedom, sqrt(var_pop(model.mcc - rule.mcc) * freedom) AS error
    FROM without_each AS rule JOIN without_each AS model USING (part, unit)
    WHERE model.judge = 'model' AND rule.judge <> 'model' GROUP BY part, rule.judge
),
scores AS (SELECT part, judge, mcc_of(tp, fp, tn, fn) AS mcc FROM confusions()),
intervals AS (
    SELECT
        part, judge, mcc, (SELECT mcc FROM scores WHERE judge = 'model' AND part = errors.part) - mcc AS margin,
        (1.959964 + 2.372 / freedom + 2.823 / freedom ** 2) * if(freedom >= 4, error, NULL) AS reach
    FROM errors JOIN scores USING (part, judge)
)
SELECT concat_ws('_', replace(part, 'cross-', ''), judge, name) AS fact, value
FROM (UNPIVOT (SELECT part, judge, mcc, margin - reach AS low, margin + reach AS high FROM intervals) ON mcc, low, high)
ORDER BY fact;

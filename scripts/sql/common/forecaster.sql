-- What the queries on the best configuration's forecasts share. It needs the run's `report/`,
-- where a null fold is the holdout.

CREATE MACRO evidence() AS TABLE
    FROM read_json('report/evidence.json', columns = {
        forecaster: 'STRUCT(
            configuration STRUCT(threshold DOUBLE),
            tree STRUCT(string INT[], next STRUCT(symbol INT, events BIGINT)[])[],
            waits STRUCT(state INT, context INT[], probabilities DOUBLE[])[],
            blocks STRUCT(fold INT, matches BIGINT, sudden_matches BIGINT, alarms BIGINT, false_alarms BIGINT)[]
        )'
    });

CREATE MACRO part_of(fold) AS if(fold IS NULL, 'holdout', 'cross-validation');

CREATE MACRO blocks() AS TABLE
    SELECT *, part_of(fold) AS part FROM (SELECT unnest(forecaster.blocks, recursive := true) FROM evidence());

CREATE MACRO leads() AS TABLE SELECT *, part_of(fold) AS part FROM 'report/leads.parquet';

CREATE MACRO mcc_of(tp, fp, tn, fn) AS coalesce(
    (tp * tn - fp * fn) / nullif(sqrt((tp + fp)::DOUBLE * (tp + fn) * (tn + fp) * (tn + fn)), 0), 0);

-- The best rule on the present symbol alone: the symbols that a match follows most often, as many
-- of them as gives the highest MCC over the folds.
CREATE MACRO rule() AS TABLE
    WITH symbols AS (
        SELECT symbol, sum(followed) AS yes, sum(not_followed) AS no
        FROM 'report/forecasts.parquet' WHERE fold IS NOT NULL GROUP BY symbol
    ),
    rules AS (
        SELECT
            symbol, row_number() OVER ranked AS size, sum(yes) OVER ranked AS tp, sum(no) OVER ranked AS fp,
            sum(no) OVER () - fp AS tn, sum(yes) OVER () - tp AS fn
        FROM symbols WINDOW ranked AS (ORDER BY yes / (yes + no) DESC, symbol)
    )
    SELECT symbol FROM rules WHERE size <= (
        SELECT size FROM rules WHERE mcc_of(tp, fp, tn, fn) > 0 ORDER BY mcc_of(tp, fp, tn, fn) DESC, size LIMIT 1
    );

CREATE MACRO forecasts() AS TABLE SELECT *, part_of(fold) AS part FROM 'report/forecasts.parquet';

-- The confusion counts of the model, and of that rule.
CREATE MACRO confusions() AS TABLE
    WITH judged AS (
        SELECT *, 'model' AS judge, probability > (SELECT forecaster.configuration.threshold FROM evidence()) AS positive
        FROM forecasts()
        UNION ALL
        SELECT *, 'rule', coalesce(symbol IN (FROM rule()), false) FROM forecasts()
    )
    SELECT
        part, judge,
        sum(if(positive, followed, 0)) AS tp, sum(if(positive, not_followed, 0)) AS fp,
        sum(if(positive, 0, not_followed)) AS tn, sum(if(positive, 0, followed)) AS fn
    FROM (
        -- A part in which every event is a match has no forecasts, and counts of zero.
        FROM judged UNION ALL BY NAME
        SELECT part, unnest(['model', 'rule']) AS judge, 0 AS followed, 0 AS not_followed FROM blocks()
    )
    GROUP BY ALL;

-- The figures name symbols like a spreadsheet's columns: A to Z, then AA.
CREATE MACRO letter(symbol) AS concat(
    CASE WHEN symbol >= 702 THEN chr(65 + (symbol - 702) // 676) END,
    CASE WHEN symbol >= 26 THEN chr(65 + (symbol // 26 - 1) % 26) END,
    chr(65 + symbol % 26));

CREATE MACRO letters(string) AS
    if(len(string) = 0, 'ε', array_to_string([letter(symbol) FOR symbol IN string], ' '));

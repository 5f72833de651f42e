-- What the queries on the best configuration's forecasts share. It needs the run's `report/`,
-- where a null fold is the holdout.

CREATE MACRO evidence() AS TABLE
    FROM read_json('report/evidence.json', columns = {
        forecaster: 'STRUCT(
            configuration STRUCT(threshold DOUBLE),
            tree STRUCT(string INT[], next STRUCT(symbol INT, events BIGINT)[])[],
            waits STRUCT(state INT, context INT[], probabilities DOUBLE[])[],
            blocks STRUCT(fold INT, matches BIGINT, sudden_matches BIGINT, alarms BIGINT, false_alarms BIGINT)[],
            has_time BOOL,
            timelines STRUCT(story TEXT, points STRUCT(event INT, "time" TEXT, probability DOUBLE, is_match BOOL)[])[],
            importances STRUCT(share DOUBLE)[],
            etas STRUCT(constant_mae DOUBLE, bands STRUCT(forecasts BIGINT, promised DOUBLE[], "real" DOUBLE[])[])
        )'
    });

CREATE MACRO threshold() AS (SELECT forecaster.configuration.threshold FROM evidence());

CREATE MACRO part_of(fold) AS if(fold IS NULL, 'holdout', 'cross-validation');

CREATE MACRO blocks() AS TABLE
    SELECT *, part_of(fold) AS part FROM (SELECT unnest(forecaster.blocks, recursive := true) FROM evidence());

-- Version 0.1.0 wrote a row for each match, and no column `matches`.
CREATE MACRO leads() AS TABLE
    SELECT * REPLACE (coalesce(matches, 1) AS matches), part_of(fold) AS part
    FROM (FROM 'report/leads.parquet' UNION ALL BY NAME SELECT NULL::BIGINT AS matches WHERE false);

CREATE MACRO mcc_of(tp, fp, tn, fn) AS coalesce(
    (tp * tn - fp * fn) / nullif(sqrt((tp + fp)::DOUBLE * (tp + fn) * (tn + fp) * (tn + fn)), 0), 0);

CREATE MACRO forecasts() AS TABLE SELECT *, part_of(fold) AS part FROM 'report/forecasts.parquet';

-- The part to judge by: the holdout, if it has ten matches.
CREATE MACRO leading_part() AS
    (SELECT if(count(*) > 0, 'holdout', 'cross-validation') FROM blocks() WHERE fold IS NULL AND matches >= 10);

-- What the model and each baseline saw, in each group of forecasts that is resampled. Version 0.1.0
-- wrote no `baselines.parquet`, so its forecasts stand in as one group.
CREATE MACRO levels() AS TABLE
    WITH stored AS (
        FROM (
            FROM read_parquet('report/*.parquet', union_by_name = true)
            UNION ALL BY NAME SELECT NULL AS judge, NULL AS level, NULL AS keys, NULL AS stretch
        ) WHERE judge IS NOT NULL
    )
    SELECT
        fold, part_of(fold) AS part, coalesce('keys ' || keys, concat(fold, '.', stretch)) AS unit,
        judge::TEXT AS judge, level, followed, not_followed
    FROM stored
    UNION ALL
    SELECT
        fold, part, 'all', unnest(['model', 'symbol']),
        unnest([(probability > threshold())::INT, symbol]), followed, not_followed
    FROM forecasts() WHERE NOT EXISTS (FROM stored);

-- Each baseline at its highest MCC over the folds: the first so many of its levels in some order.
CREATE MACRO rules() AS TABLE
    WITH seen AS (
        SELECT judge, level, sum(followed) AS yes, sum(not_followed) AS no
        FROM levels() WHERE fold IS NOT NULL GROUP BY ALL
    ),
    totals AS (SELECT sum(yes) AS all_yes, sum(no) AS all_no FROM seen WHERE judge = 'model'),
    sized AS (
        SELECT
            judge, level, row_number() OVER ranked AS size, sum(yes) OVER ranked AS tp, sum(no) OVER ranked AS fp,
            mcc_of(tp, fp, all_no - fp, all_yes - tp) AS mcc
        FROM seen, totals WHERE judge <> 'model'
        WINDOW ranked AS (
            PARTITION BY judge
            ORDER BY CASE judge WHEN 'symbol' THEN -yes / (yes + no) WHEN 'paper' THEN -level END, level
        )
    ),
    best AS (
        SELECT judge, if(mcc > 0, size, 0) AS best_size FROM sized
        QUALIFY row_number() OVER (PARTITION BY judge ORDER BY mcc DESC, size) = 1
    )
    SELECT judge, list(level) FILTER (size <= best_size) AS chosen FROM sized JOIN best USING (judge) GROUP BY judge
    UNION ALL SELECT 'model', [1];

-- The confusion counts of the model and of each baseline, in each group.
CREATE MACRO grouped() AS TABLE
    WITH totals AS (
        SELECT part, unit, sum(followed) AS yes, sum(not_followed) AS no FROM levels() WHERE judge = 'model' GROUP BY ALL
    ),
    positives AS (
        SELECT part, unit, judge, sum(followed) AS hits, sum(not_followed) AS slips
        FROM levels() JOIN rules() USING (judge)
        WHERE CASE judge
            WHEN 'paper' THEN level >= list_min(chosen)
            WHEN 'lately' THEN level <= list_max(chosen)
            ELSE list_contains(chosen, level) END
        GROUP BY ALL
    )
    SELECT part, unit, judge, coalesce(hits, 0) AS tp, coalesce(slips, 0) AS fp, no - fp AS tn, yes - tp AS fn
    FROM totals CROSS JOIN rules() LEFT JOIN positives USING (part, unit, judge);

-- The same over all groups. The model's come from its probabilities.
CREATE MACRO confusions() AS TABLE
    WITH judged AS (
        SELECT *, probability > threshold() AS positive FROM forecasts()
        -- A part in which every event is a match has no forecasts, and counts of zero.
        UNION ALL BY NAME SELECT part, 0 AS followed, 0 AS not_followed FROM blocks()
    )
    SELECT
        part, 'model' AS judge,
        sum(if(positive, followed, 0)) AS tp, sum(if(positive, not_followed, 0)) AS fp,
        sum(if(positive, 0, not_followed)) AS tn, sum(if(positive, 0, followed)) AS fn
    FROM judged GROUP BY part
    UNION ALL
    SELECT part, judge, sum(tp), sum(fp), sum(tn), sum(fn) FROM grouped() WHERE judge <> 'model' GROUP BY ALL;

-- The figures name symbols like a spreadsheet's columns: A to Z, then AA.
CREATE MACRO letter(symbol) AS concat(
    CASE WHEN symbol >= 702 THEN chr(65 + (symbol - 702) // 676) END,
    CASE WHEN symbol >= 26 THEN chr(65 + (symbol // 26 - 1) % 26) END,
    chr(65 + symbol % 26));

CREATE MACRO letters(string) AS
    if(len(string) = 0, 'ε', array_to_string([letter(symbol) FOR symbol IN string], ' '));

-- What the queries on trials and searches share. Run it first, inside a run's results folder:
--
--     cat SQL/common/*.sql SQL/gains.sql | duckdb

CREATE MACRO setting(path) AS
    (SELECT content ->> ('$.experiment.' || path) FROM read_text('manifest.json'));

CREATE MACRO trials() AS TABLE FROM read_parquet('trials.parquet', file_row_number = true);

CREATE MACRO searches() AS TABLE
    FROM read_parquet('searches.parquet', file_row_number = true) WHERE trials > 0;

CREATE MACRO sweep() AS TABLE
    FROM searches() WHERE strategy = 'sweep' ORDER BY file_row_number LIMIT 1;

CREATE MACRO sweep_score() AS (SELECT score FROM sweep() WHERE stop_reason IS NOT NULL);

-- The finished searches that have a seed.
CREATE MACRO seeded() AS TABLE
    SELECT *, min(file_row_number) OVER (PARTITION BY study) AS study_order
    FROM searches() WHERE strategy <> 'sweep' AND stop_reason IS NOT NULL;

-- Each study at the budget and n0 nearest the paper's.
CREATE MACRO representatives() AS TABLE
    FROM seeded()
    QUALIFY rank() OVER (PARTITION BY study ORDER BY abs(budget - 32), budget, abs(n0 - 8), n0) = 1;

-- A figure has room for six studies.
CREATE MACRO shown() AS TABLE
    FROM representatives() QUALIFY dense_rank() OVER (ORDER BY study_order) <= 6;

-- The paper's optimiser: the first `bayes` study.
CREATE MACRO optimiser() AS TABLE
    FROM representatives() WHERE strategy = 'bayes' QUALIFY rank() OVER (ORDER BY study_order) = 1;

CREATE MACRO optimiser_at_each_n0() AS TABLE FROM seeded() SEMI JOIN optimiser() USING (study, budget);

-- Each search's best score less that of the first random search with its seed and budget.
CREATE MACRO gains() AS TABLE
    WITH rivals AS (
        FROM seeded() WHERE strategy = 'random'
        QUALIFY rank() OVER (PARTITION BY budget ORDER BY study_order) = 1
    )
    SELECT guided.search, guided.study, seed, guided.score - rivals.score AS gain
    FROM seeded() AS guided JOIN rivals USING (seed, budget)
    WHERE guided.strategy <> 'random' AND gain IS NOT NULL;

-- Each seeded search at up to 50 of its trials. One that stopped early keeps its last values.
CREATE MACRO progress() AS TABLE
    WITH strides AS (SELECT search, study, seed, budget, (budget + 49) // 50 AS stride FROM seeded()),
    checkpoints AS (
        SELECT search, study, seed, budget, least(unnest(range(stride, budget + stride, stride)), budget) AS trial
        FROM strides
    )
    SELECT
        checkpoints.*,
        arg_max(best_so_far, done.trial) AS best_so_far,
        arg_max(estimated_score, done.trial) AS estimated_best
    FROM checkpoints JOIN trials() AS done ON done.search = checkpoints.search AND done.trial <= checkpoints.trial
    GROUP BY ALL;

-- A value's cell, where neighbouring values must share at most `cells` of them.
CREATE MACRO cell(rank, distinct_values, cells) AS (rank - 1) * least(distinct_values, cells) // distinct_values;

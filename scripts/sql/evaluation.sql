-- The manifest's figures of each part, the error of a constant ETA, and the inputs' shares.
SELECT
    replace(part, 'cross_', '') || '_' || name AS fact,
    (content ->> concat('$.evaluation.', part, '.', name))::DOUBLE AS value
FROM
    read_text('manifest.json'),
    unnest(['cross_validation', 'holdout']) AS parts(part),
    unnest(['average_precision', 'auc', 'brier', 'eta_mae', 'eta_coverage']) AS names(name)
UNION ALL
SELECT
    (SELECT if(bool_or(fold IS NULL), 'holdout', 'validation') FROM blocks()) || '_constant_mae',
    forecaster.etas.constant_mae
FROM evidence()
UNION ALL
SELECT 'importance_' || generate_subscripts(forecaster.importances, 1), unnest(forecaster.importances).share
FROM evidence();

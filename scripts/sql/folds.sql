-- Matches per fold, and how many of them were warned of.
SELECT
    coalesce(block.fold::TEXT, 'holdout') AS fold,
    matches,
    (SELECT coalesce(sum(warning.matches), 0) FROM leads() AS warning WHERE warning.fold IS NOT DISTINCT FROM block.fold) AS warned
FROM blocks() AS block
ORDER BY block.fold;

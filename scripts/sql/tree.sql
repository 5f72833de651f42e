-- The top of the suffix tree: what followed each history, down to a share of a thousandth.
SELECT
    letters(node.string) AS after, letter(follower.symbol) AS next,
    follower.events / sum(follower.events) OVER (PARTITION BY node.string) AS share
FROM evidence(), unnest(forecaster.tree) AS nodes(node), unnest(node.next) AS followers(follower)
QUALIFY share >= 0.001
ORDER BY ALL;

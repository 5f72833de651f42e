-- Waiting times: the probability that the next match is so many events away, at up to 50 points.
SELECT wait.state, letters(wait.context) AS after, events, wait.probabilities[events] AS probability
FROM
    evidence(), unnest(forecaster.waits) AS waits(wait),
    generate_series(1, len(wait.probabilities), (len(wait.probabilities) + 49) // 50) AS steps(events)
ORDER BY ALL;

-- The events around a hit, a miss and a false alarm.
SELECT figure, event, time, probability
FROM (
    SELECT timeline.story AS figure, unnest(timeline.points, recursive := true)
    FROM (SELECT unnest(forecaster.timelines) AS timeline FROM evidence())
)
WHERE is_match OR probability IS NOT NULL;

-- Calibration: by tenths of probability, what was promised and what came true.
SELECT
    part AS series,
    sum(followed + not_followed) AS forecasts,
    sum(probability * (followed + not_followed)) / forecasts AS probability,
    sum(followed) / forecasts AS came_true
FROM forecasts() AS alike
GROUP BY part, least(floor(alike.probability * 10), 9)
ORDER BY 1, 3;

-- Promised and real waits: true forecasts in bands of their ETA's median, in events or seconds.
SELECT
    band.forecasts, band.promised[2] AS promised,
    band.real[1] AS real_low, band.real[2] AS real_median, band.real[3] AS real_high
FROM (SELECT unnest(forecaster.etas.bands) AS band FROM evidence());

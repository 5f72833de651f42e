-- The estimated surface: the final Gaussian process of the optimiser's first seed.
SELECT max_order, threshold, p_min, gamma, mean AS estimated_score
FROM 'surface.parquet'
WHERE search = (SELECT arg_min(search, file_row_number) FROM optimiser())
ORDER BY ALL;

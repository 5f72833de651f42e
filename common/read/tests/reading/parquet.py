"""Writes the same two rows as Parquet files, in the types and compressions that tools use."""

import sys

import duckdb
import polars as pl

folder = sys.argv[1]
duckdb.execute("""
    set TimeZone = 'UTC';
    create table rows as select
        id, id::enum('a', 'b') as kind, 9007199254740993 + n as long_id, n::utinyint as tiny,
        '123e4567-e89b-12d3-a456-426614174000'::uuid as uuid,
        t, t::timestamp_ms as t_ms, t::timestamp_ns as t_ns, t::timestamptz as t_utc,
        t::date as day, t::time as clock, epoch(t)::bigint as epoch,
        strftime(t, '%d/%m/%Y %H:%M') as t_text,
        v::double as double, v::float as float, v::decimal(9, 3) as decimal,
        replace(v, '.', ',') || '0' as v_text, n = 0 as flag, {'lat': v::double} as place,
        [n] as list, 'nan'::double as nan, 'inf'::double as infinite
    from (values (0, 'a', timestamp '2024-03-13 15:04', '1.234'),
                 (1, 'b', timestamp '2024-03-14 00:00', null)) as given(n, id, t, v)
""")
for codec in ["snappy", "zstd", "gzip", "lz4", "uncompressed", "brotli"]:
    duckdb.execute(f"copy rows to '{folder}/{codec}.parquet' (compression {codec})")
duckdb.execute(f"copy rows to '{folder}/second.parquet' (parquet_version v2)")
duckdb.execute(f"""
    copy (select range as n from range(50000)) to '{folder}/long.parquet' (row_group_size 7000)
""")
pl.read_parquet(f"{folder}/snappy.parquet").with_columns(
    pl.col("kind").cast(pl.Categorical), pl.col("t_utc").dt.convert_time_zone("Asia/Tokyo")
).write_parquet(f"{folder}/polars.parquet")

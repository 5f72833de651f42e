"""Prints each public file's keys, times and one number column, as DuckDB reads them."""

import json
import sys

import duckdb

BREST = ["t", "mmsi", "lon", "lat", "speed", "heading", "cog", "annotation"]
EPOCH = "to_timestamp(t::bigint)"

# The file, its key and time for Portent, its time for DuckDB, and the number column.
FILES: list[tuple[str, list[str], list[str], str, str]] = [
    ("brest_nari_dynamic_head", ["sourcemmsi"], ["t"], EPOCH, "lon"),
    ("brest_one_vessel", ["mmsi"], ["t"], EPOCH, "speed"),
    (
        "dma_aisdk_header",
        ["MMSI"],
        ["# Timestamp"],
        """strptime("# Timestamp", '%d/%m/%Y %H:%M:%S')""",
        "SOG",
    ),
    ("handbook_200_customers", ["CUSTOMER_ID"], ["TX_DATETIME"], "TX_DATETIME", "TX_AMOUNT"),
    ("nab_machine_temperature", [], ["timestamp"], "timestamp", "value"),
    ("noaa_20230101_head", ["MMSI"], ["BaseDateTime"], "BaseDateTime", "Length"),
    ("sepsis", ["case_id"], ["timestamp"], "timestamp", "crp"),
    (
        "suez_positions",
        ["ID"],
        ["ais_pos_timestamp"],
        "strptime(ais_pos_timestamp, '%d/%m/%Y %H:%M')",
        "latitude",
    ),
    (
        "tabformer_user0",
        ["User", "Card"],
        ["Year", "Month", "Day", "Time"],
        "strptime(concat_ws(' ', Year, Month, Day, Time), '%Y %m %d %H:%M')",
        "Amount",
    ),
]
SETTINGS = {
    "brest_one_vessel": f"columns = {BREST}",
    "dma_aisdk_header": "time_format = '%d/%m/%Y %H:%M:%S'",
}

duckdb.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
cases = []
for name, key, time, instant, number in FILES:
    header = f"header = false, names = {BREST}" if name == "brest_one_vessel" else "header = true"
    duckdb.execute(
        f"create or replace table data as from read_csv(?, all_varchar = true, {header})",
        [f"{sys.argv[1]}/{name}.csv"],
    )
    joined = " || '/' || ".join(f'"{part}"' for part in key) or "''"
    rows = duckdb.execute(f"""
        select {joined}, strftime({instant}::timestamp, '%Y-%m-%dT%H:%M:%SZ') as instant,
            nullif(replace("{number}", '$', ''), 'NA')::double
        from data order by instant, rowid
    """).fetchall()
    settings = f"key = {key}\ntime = {time}\n{SETTINGS.get(name, '')}"
    cases.append({"file": f"{name}.csv", "settings": settings, "number": number, "rows": rows})
print(json.dumps(cases))

"""Writes the Parquet files of pyarrow and pandas whose types are easy to misread, and a Hive folder."""

import sys
from datetime import datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

folder = Path(sys.argv[1])
required = pa.struct([pa.field("x", pa.int64(), nullable=False)])
nested = pa.array([None, {"x": 11}, None, {"x": 13}], required)
pq.write_table(pa.table({"s": nested}), folder / "struct.parquet")

times = [datetime.fromisoformat(text) for text in ["2024-03-13 15:04Z", "9999-12-30 00:00Z"]]
spark = pa.table({"t": times[:1], "until": times[1:], "s": [{"t": times[0]}], "l": [times]})
pq.write_table(spark, folder / "spark.parquet", flavor="spark", store_schema=False)

day = pd.Timestamp("2024-03-13 15:04")
frequencies = ["Y", "Q", "M", "W", "D", "h", "min", "s", "Q-MAR"]
periods = {f"p{name}": [day.to_period(name)] for name in frequencies}
waits = {unit: pd.Series([pd.Timedelta("90s")]).dt.as_unit(unit) for unit in ["s", "ms", "ns"]}
pd.DataFrame(periods | waits).to_parquet(folder / "pandas.parquet")

plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
checked = pa.table({"v": [0x0102030405] * 100})
pq.write_table(checked, folder / "checked.parquet", write_page_checksum=True, **plain)

rows = {
    "port": ["Le Havre/2", "Brest", None],
    "day": ["2024-03-01", "2024-03-02", "2024-03-02"],
    "v": [1, 2, 3],
}
pq.write_to_dataset(pa.table(rows), folder / "hive", partition_cols=["day", "port"])
(folder / "hive" / "_SUCCESS").touch()
(folder / "hive" / ".part.crc").write_text("junk")

//! Parquet, as DuckDB and Polars write it.

use crate::files::gzip;
use crate::{read_folder, refused, rows, written_by};

#[test]
fn typed_columns_mean_what_their_text_would() {
    let folder = written_by(include_str!("parquet.py"));
    let folder = folder.path();
    let packed = gzip(&std::fs::read(folder.join("snappy.parquet")).unwrap());
    std::fs::write(folder.join("packed.parquet"), packed).unwrap();
    let read = |file: &str, settings: &str, columns: &[&str]| {
        read_folder(
            folder,
            &format!("path = '{file}.parquet'\n{settings}"),
            columns,
        )
    };

    for file in [
        "snappy",
        "zstd",
        "gzip",
        "lz4",
        "uncompressed",
        "second",
        "polars",
        "packed",
    ] {
        for time in [
            "'t'",
            "'t_ms'",
            "'t_ns'",
            "'t_utc'",
            "'epoch'",
            "'t_text'",
            "['day', 'clock']",
        ] {
            let numbers = [
                "double",
                "float",
                "decimal",
                "v_text",
                "place.lat",
                "nan",
                "tiny",
            ];
            assert_eq!(
                rows(read(file, &format!("key = 'ID'\ntime = {time}"), &numbers)),
                [
                    "a 2024-03-13T15:04:00Z 1.234 1.234 1.234 1.234 1.234 - 0",
                    "b 2024-03-14 - - - - - - 1"
                ],
                "{file}, {time}"
            );
        }
        let others = rows(read(
            file,
            "key = 'long_id'",
            &["kind:text", "flag:truth", "tiny:truth"],
        ));
        assert_eq!(others[0], "9007199254740993 1970-01-01 a 1 0");
    }

    let first = |settings, columns| rows(read("snappy", settings, columns)).remove(0);
    assert_eq!(
        first("key = 'uuid'", &[]),
        "123e4567-e89b-12d3-a456-426614174000 1970-01-01"
    );
    assert_eq!(
        first("time = 't'\ntime_zone = '+01:00'", &[]),
        " 2024-03-13T14:04:00Z"
    );
    assert_eq!(
        first("time = 't_utc'\ntime_zone = '+01:00'", &[]),
        " 2024-03-13T15:04:00Z"
    );
    assert_eq!(
        first("time = 'day'\ntime_format = '%d/%m/%Y'", &[]),
        " 2024-03-13"
    );
    assert_eq!(
        first("missing = { double = [1.234] }", &["double"]),
        " 1970-01-01 -"
    );
    refused(
        read("snappy", "", &["infinite"]),
        &["line 1", "not a number"],
    );
    refused(read("snappy", "", &["list"]), &["no column"]);
    refused(read("brotli", "", &["double"]), &["save it with zstd"]);
    let expected: Vec<_> = (0..50_000).map(|n| format!(" 1970-01-01 {n}")).collect();
    assert!(rows(read("long", "", &["n"])) == expected);
}

#[test]
fn the_types_of_spark_and_pandas_keep_their_meaning() {
    let folder = written_by(include_str!("parquet_types.py"));
    let read = |file: &str, settings: &str, columns: &[&str]| {
        read_folder(
            folder.path(),
            &format!("path = '{file}'\n{settings}"),
            columns,
        )
    };
    let values = rows(read("struct.parquet", "", &["s.x"])).concat();
    assert_eq!(values.replace(" 1970-01-01", ""), " - 11 - 13");

    for time in ["t", "s.t"] {
        let settings = format!("time = '{time}'\ntime_zone = 'Asia/Tokyo'");
        let found = rows(read("spark.parquet", &settings, &["until:text"]));
        assert_eq!(found, [" 2024-03-13T15:04:00Z 9999-12-30T00:00:00Z"]);
    }
    refused(
        read("spark.parquet", "time = 'until'", &[]),
        &["9999-12-30", "years 1 to 9998"],
    );

    for (frequency, start) in [
        ("Y", "2024-01-01"),
        ("Q", "2024-01-01"),
        ("M", "2024-03-01"),
        ("W", "2024-03-11"),
        ("D", "2024-03-13"),
        ("h", "2024-03-13T15:00:00Z"),
        ("min", "2024-03-13T15:04:00Z"),
        ("s", "2024-03-13T15:04:00Z"),
    ] {
        let found = read(
            "pandas.parquet",
            &format!("time = 'p{frequency}'"),
            &["s", "ms", "ns"],
        );
        assert_eq!(rows(found), [format!(" {start} 90 90 90")]);
    }
    refused(
        read("pandas.parquet", "time = 'pQ-MAR'", &[]),
        &["Q-MAR", "to_timestamp"],
    );

    let mut damaged = std::fs::read(folder.path().join("checked.parquet")).unwrap();
    assert_eq!(rows(crate::read(&damaged, "", &["v"])).len(), 100);
    damaged[400] ^= 1;
    refused(crate::read(&damaged, "", &["v"]), &["checksum"]);

    for path in ["hive", "hive/", "hive/day=*", "hive/**/*.parquet"] {
        let (found, reading) = read(path, "time = 'day'", &["v", "port:text"]).unwrap();
        assert_eq!(
            found,
            [
                " 2024-03-01 1 Le Havre/2",
                " 2024-03-02 2 Brest",
                " 2024-03-02 3 "
            ]
        );
        assert!(reading.notes.is_empty());
    }
    let table = toml::from_str("path = 'hive'").unwrap();
    let columns = portent_read::describe(&table, folder.path())
        .unwrap()
        .columns;
    assert_eq!(
        Vec::from_iter(columns.iter().map(|c| &*c.name)),
        ["v", "day", "port"]
    );
    std::fs::create_dir(folder.path().join("hive/_delta_log")).unwrap();
    refused(read("hive", "", &["v"]), &["Delta"]);
}

//! Parquet, as DuckDB and Polars write it.

use crate::files::gzip;
use crate::{read_folder, refused, rows};

#[test]
fn typed_columns_mean_what_their_text_would() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let script = include_str!("parquet.py");
    assert!(
        portent_testing::python()
            .args(["-c", script])
            .arg(folder)
            .status()
            .unwrap()
            .success()
    );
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

//! Paths, archives and encodings.

use std::io::{Cursor, Write};

use crate::{KEYED, read, read_files, read_folder, refused, rows};

const TEXT: &str = "id,t,v\nSøren Mærsk,2024-03-01,9 €\nGöteborg,2024-03-02,1\n";
const CLEAN: [&str; 2] = ["Søren Mærsk 2024-03-01 9", "Göteborg 2024-03-02 1"];

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_wrapping_gives_the_clean_rows() {
    let (text, marked) = (TEXT.as_bytes(), format!("\u{feff}{TEXT}"));
    let (start, end) = text.split_at(20);
    let windows = encoding_rs::WINDOWS_1252.encode(TEXT).0;
    let extras: [(&str, &[u8]); 3] = [
        ("README.txt", b"hi"),
        ("__MACOSX/._a.csv", b"\0"),
        ("a.csv", text),
    ];
    for (what, file) in [
        ("gzip", gzip(text)),
        ("gzip in parts", [gzip(start), gzip(end)].concat()),
        ("zstd in parts", [zstd(start), zstd(end)].concat()),
        ("zip with other files", zip(&extras)),
        ("gzip in zip", zip(&[("a.csv.gz", &gzip(text))])),
        ("UTF-16LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
        ("UTF-16LE without a mark", utf16(TEXT, u16::to_le_bytes)),
        ("UTF-16BE without a mark", utf16(TEXT, u16::to_be_bytes)),
        ("Windows in gzip", gzip(&windows)),
        ("accents apart", TEXT.replace('ö', "o\u{308}").into()),
    ] {
        assert_eq!(read(file, KEYED, &["v"]).expect(what).0, CLEAN, "{what}");
    }
}

#[test]
fn older_encodings_are_told_apart() {
    use encoding_rs::*;
    for (encoding, names) in [
        (WINDOWS_1252, &["Müller"][..]),
        (WINDOWS_1252, &["café"]),
        (WINDOWS_1252, &["Tromsø"]),
        (WINDOWS_1252, &["José", "São Paulo"]),
        (WINDOWS_1252, &["Åland", "Ærø"]),
        (WINDOWS_1252, &["Hélène", "Besançon"]),
        (WINDOWS_1252, &["Málaga", "A Coruña"]),
        (WINDOWS_1252, &["O’Neill – “Dawn”"]),
        (WINDOWS_1252, &["£5", "20°"]),
        (WINDOWS_1252, &["Ö", "É"]),
        (WINDOWS_1250, &["Łódź", "Świnoujście", "Gdańsk"]),
        (WINDOWS_1251, &["Мурманск", "Владивосток"]),
        (WINDOWS_1253, &["Πειραιάς", "Θεσσαλονίκη"]),
        (WINDOWS_1254, &["İstanbul", "Tekirdağ", "Kuşadası"]),
        (SHIFT_JIS, &["東京の港", "よこはま"]),
        (GBK, &["上海港", "宁波舟山港"]),
    ] {
        let text = format!("n,id\n1,{}\n", names.join("\n1,"));
        let keys = rows(read(encoding.encode(&text).0, "key = 'id'", &[]));
        assert_eq!(
            keys,
            names
                .iter()
                .map(|name| format!("{name} 1970-01-01"))
                .collect::<Vec<_>>()
        );
    }
    assert_eq!(
        rows(read(
            b"n,id\n1,\xe8\n",
            "key = 'id'\nencoding = 'cp1250'",
            &[]
        )),
        ["č 1970-01-01"]
    );
}

#[test]
fn the_last_line_may_show_the_encoding() {
    let text = format!(
        "id,t,v\n{}Göteborg,2024-03-02,1\n",
        "a,2024-03-01,9\n".repeat(30_000)
    );
    let (rows, reading) = read(encoding_rs::WINDOWS_1252.encode(&text).0, KEYED, &["v"]).unwrap();
    assert_eq!((rows.len(), &*rows[30_000]), (30_001, CLEAN[1]));
    assert_eq!(reading.format.encoding.to_string(), "windows-1252");
}

#[test]
fn a_damaged_byte_does_not_change_the_encoding() {
    let file = [TEXT.as_bytes(), b"x\xff,2024-03-03,1\n"].concat();
    refused(read(&file, KEYED, &["v"]), &["line 4", "not valid UTF-8"]);
    assert_eq!(
        rows(read(&file, &format!("{KEYED}on_bad_row = 'skip'"), &["v"])),
        CLEAN
    );
}

#[test]
fn an_archive_that_is_cut_short_is_a_bad_row() {
    let lines: String = (0..30_000)
        .map(|row| format!("{row},{}\n", row * 7919))
        .collect();
    let text = format!("id,v\n{lines}");
    let whole = rows(read(&text, "key = 'id'", &["v"]));
    for archive in [
        gzip(text.as_bytes()),
        zstd(text.as_bytes()),
        zip(&[("a.csv", text.as_bytes())]),
    ] {
        for length in [archive.len() * 3 / 4, archive.len() - 1] {
            refused(
                read(&archive[..length], "key = 'id'", &["v"]),
                &["cut short", "on_bad_row"],
            );
            let (rows, reading) = read(
                &archive[..length],
                "key = 'id'\non_bad_row = 'skip'",
                &["v"],
            )
            .unwrap();
            assert!(rows.len() > 5000 && whole.starts_with(&rows));
            assert_eq!(
                (reading.skipped_rows, reading.skipped[0].line),
                (1, Some(rows.len() as u64 + 2))
            );
        }
        refused(read(&archive[..12], "key = 'id'", &["v"]), &["cut short"]);
    }
}

#[test]
fn a_damaged_archive_is_never_skipped() {
    let mut archive = gzip(TEXT.as_bytes());
    let checksum = archive.len() - 8;
    archive[checksum] ^= 1;
    refused(
        read(archive, &format!("{KEYED}on_bad_row = 'skip'"), &["v"]),
        &["checksum"],
    );
}

#[test]
fn other_kinds_of_file_are_named() {
    for (file, word) in [
        (&zip(&[("[Content_Types].xml", b"")])[..], "workbook"),
        (&gzip(&zip(&[("a.csv", b"v\n1\n")])), "zip inside"),
        (b"ARROW1\0\0\xff\xff\xff\xff", "Feather"),
        (b"<?xml version='1.0'?>\n<gpx><trk/></gpx>", "GPX"),
        (b"<?xml version='1.0'?>\n<rows/>", "not XES"),
        (b"<log><object-types/><events/></log>", "OCEL"),
        (
            b"{\n \"ocel:global-log\": {},\n \"ocel:events\": {}\n}",
            "OCEL",
        ),
        (b"{\"objectTypes\": [], \"events\": []}", "OCEL"),
        (
            b"{\"type\": \"FeatureCollection\", \"features\": []}\n",
            "GeoJSON",
        ),
        (
            b"$GPGLL,4916.45,N,12311.12,W,225444,A*31\r\n$GPHDT,274.07,T*03\r\n",
            "NMEA",
        ),
        (
            b"\\c:1709251200*5A\\!AIVDM,1,1,,A,13aEOK?P00,0*26\n",
            "NMEA",
        ),
        (b"BZh91AY&SY", "bzip2"),
        (b"\xfd7zXZ\0", "xz"),
        (b"<!DOCTYPE html>\n<html>", "web page"),
        (b"[[1, 2], [3, 4]]", "array of arrays"),
        (b"{\n \"v\": 1\n}\n", "jq -c"),
        (b"PAR1 and no more", "Parquet"),
    ] {
        refused(read(file, "", &["v"]), &[word]);
    }
}

#[test]
fn files_are_taken_once_in_name_order_with_columns_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().join("odd [name]");
    std::fs::create_dir(&folder).unwrap();
    for (name, bytes) in [
        ("2.csv.gz", gzip(b"V;extra;ID\n2;x;b\n")),
        ("1.csv", b"id,v\na,1".to_vec()),
        ("3.jsonl", br#"{"id": "c", "v": 3}"#.to_vec()),
        (
            "4.zip",
            zip(&[("z.csv", b"id,v\ne,5\n"), ("y.csv", b"id,v\nd,4\n")]),
        ),
        ("empty.csv", Vec::new()),
        (".hidden.csv", b"junk".to_vec()),
    ] {
        std::fs::write(folder.join(name), bytes).unwrap();
    }
    let (rows, reading) = read_folder(
        &folder,
        "path = ['3.jsonl', '*', './1.csv']",
        &["id:text", "v"],
    )
    .unwrap();
    assert_eq!(
        rows.join("").replace(" 1970-01-01", ""),
        " a 1 b 2 c 3 d 4 e 5"
    );
    assert_eq!(
        reading.files,
        [
            "1.csv",
            "2.csv.gz",
            "3.jsonl",
            "4.zip/y.csv",
            "4.zip/z.csv",
            "empty.csv"
        ]
    );
    refused(
        read_folder(&folder, "path = '*.tsv'", &[]),
        &["no file matches"],
    );
    refused(
        read_folder(&folder, "path = 'emty.csv'", &[]),
        &["no file", "empty.csv"],
    );
    refused(read_folder(&folder, "path = '.'", &[]), &["is a folder"]);
    refused(
        read_folder(&folder, "path = '*.csv*'", &["extra"]),
        &["1.csv has no column"],
    );
}

#[test]
fn the_hash_is_that_of_the_bytes() {
    let (first, second) = (
        gzip(TEXT.as_bytes()),
        b"id,t,v\na,01/03/2024,1\na,13/03/2024,1\n",
    );
    let (_, reading) = read_files(&[("a", &first), ("b", second)], KEYED, &["v"]).unwrap();
    assert_eq!(
        reading.hash,
        blake3::hash(&[&first[..], second].concat())
            .to_hex()
            .as_str()
    );
}

#[test]
fn what_only_resembles_another_kind_of_file_is_read() {
    for file in [
        "<DATE>,v\n20240301,1\n",
        "[id],v\na,1\n",
        "raw,v\n\"$GPHDT,274.07,T*03\",1\n\"$GPHDT,274.07,T*03\",1\n",
        "{\"v\": 1, \"type\": \"FeatureCollection\"}\n{\"v\": 1}\n",
    ] {
        assert_eq!(read(file, "", &["v"]).expect(file).0[0], " 1970-01-01 1");
    }
    let named = "delimiter = ','\ncolumns = ['type', 'v', 'end']";
    assert_eq!(
        rows(read("$GPHDT,1,T*03\n", named, &["v"])),
        [" 1970-01-01 1"]
    );
}

#[test]
fn in_a_zip_the_newer_forms_give_way_to_the_older() {
    let xes = b"<log><event><int key='v' value='2'/></event></log>";
    let (xes, packed) = (("a.xes", &xes[..]), ("b.xes.gz", &gzip(xes)[..]));
    let (array, lines) = (
        ("c.json", &b"[{\"v\": 3}]"[..]),
        ("d.json", &b"{\"v\": 4}\n{\"v\": 4}\n"[..]),
    );
    let (csv, text) = (("e.csv", &b"v\n1\n"[..]), ("f.txt", &b"v\n5\n"[..]));
    let (readme, about) = (
        ("README.txt", &b"hi"[..]),
        ("about.json", &b"{\n\"by\": 1\n}"[..]),
    );
    for (members, expected) in [
        (&[xes, packed, array, csv][..], "1"),
        (&[xes, array, lines, text], "445"),
        (&[xes, packed, array, readme, about], "223"),
    ] {
        let values = rows(read(zip(members), "", &["v"])).concat();
        assert_eq!(values.replace(" 1970-01-01 ", ""), expected);
    }
}

#[test]
fn a_file_s_name_is_a_column_unless_the_data_has_one() {
    let files: [(&str, &[u8]); 4] = [
        ("a.csv", b"v,File\n1,own\n"),
        ("pump.2.csv.gz", &gzip(b"Title\nv\n2\n")),
        ("q.zip", &zip(&[("in/valve.jsonl", b"{\"v\": 3}")])),
        ("r 2024.03.01", b"w,v\n0,4\n"),
    ];
    let (found, _) = read_files(&files, "key = '_file'", &["v", "_file:text"]).unwrap();
    let expected = ["own", "pump.2", "valve", "r 2024.03.01"]
        .into_iter()
        .zip(1..);
    assert_eq!(
        found,
        Vec::from_iter(expected.map(|(name, v)| format!("{name} 1970-01-01 {v} {name}")))
    );
}

#[test]
fn an_endless_line_on_a_pipe_is_refused() {
    let outcome = read_folder("".as_ref(), "path = '/dev/zero'", &["v"]);
    refused(outcome, &["16 MB"]);
}

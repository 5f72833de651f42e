//! Forms that Portent does not read. Each is refused by name, with a way out.

use super::json;
use crate::DataError;

pub(super) fn refuse(file: &str, head: &[u8]) -> Result<(), DataError> {
    let start = head.trim_ascii_start();
    let starts = |text: &[u8]| start[..text.len().min(start.len())].eq_ignore_ascii_case(text);
    let (what, way_out) = if start.strip_prefix(b"[").is_some_and(json::starts_object) {
        let what = "one JSON array, not an object a line";
        (what, "convert it: jq -c '.[]' FILE")
    } else if starts(b"<!doctype html") || starts(b"<html") {
        ("a web page", "download the data itself")
    } else if starts(b"<?xml") {
        ("XML", "save it as CSV, JSON Lines or Parquet")
    } else if starts(b"version https://git-lfs.") {
        ("a Git LFS pointer", "fetch the data: git lfs pull")
    } else if starts(b"SQLite format 3\0") || starts(b"ARROW1\0") || starts(b"%PDF-") {
        ("not text", "save the table as CSV, JSON Lines or Parquet")
    } else {
        return Ok(());
    };
    Err(DataError::new(file, format!("this is {what}")).help(way_out))
}

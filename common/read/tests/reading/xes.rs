//! XES event logs.

use crate::files::{gzip, utf16};
use crate::{Outcome, read, refused, rows};

const CASES: &str = "key = 'case:concept:name'\ntime = 'time:timestamp'\n";
const LOG: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- made by hand -->
<log xmlns="http://www.xes-standard.org/">
  <global scope="event"><float key="v" value="0"/></global>
  <string key="concept:name" value="the log"/>
  <trace>
    <string key="concept:name" value="Søren &amp; &#x41;"/>
    <event>
      <date key="time:timestamp" value="2024-03-01T01:00:00.000+01:00"/>
      <float key="v" value="1.234"><float key="v" value="7"/></float>
      <list key="l"><values><int key="v" value="8"/></values></list>
    </event>
    <event><date key="time:timestamp" value="2024-03-02T00:00:00Z"/></event>
    <boolean key="urgent" value="true"/>
  </trace>
  <trace/>
  <trace>
    <string key="concept:name" value="b"></string>
    <event>
      <string key="case:concept:name" value="b"/>
      <date key="time:timestamp" value="2024-03-03T00:00:00"/><int key="v" value="3"/>
    </event>
  </trace>
</log>
"#;

fn read_log(log: impl AsRef<[u8]>, settings: &str) -> Outcome {
    read(
        log,
        &format!("{CASES}{settings}"),
        &["v", "case:urgent:truth"],
    )
}

#[test]
fn an_event_is_a_row_with_its_trace_s_attributes() {
    let latin = LOG.replace("UTF-8", "ISO-8859-1");
    for log in [
        LOG.into(),
        gzip(LOG.as_bytes()),
        LOG.replace('\n', "").into(),
        LOG.split_once('\n').unwrap().1.into(),
        encoding_rs::WINDOWS_1252.encode(&latin).0.into(),
        utf16(
            &format!("\u{feff}{}", LOG.replace("UTF-8", "UTF-16")),
            u16::to_le_bytes,
        ),
    ] {
        let (found, reading) = read_log(log, "").unwrap();
        assert_eq!(
            found,
            [
                "Søren & A 2024-03-01 1.234 1",
                "Søren & A 2024-03-02 - 1",
                "b 2024-03-03 3 -"
            ]
        );
        assert_eq!(reading.facts()[0].1, "XES");
    }
    refused(
        read(LOG, "key = 'case:concept:nme'", &[]),
        &["did you mean `case:concept:name`"],
    );
    refused(read(LOG, "", &["w"]), &["no column"]);
}

#[test]
fn traces_of_any_length_keep_their_names_and_lines() {
    let trace = |name: &str, events| {
        let event = "<event><int key='v' value='1'/></event>\n";
        format!(
            "<trace><string key='concept:name' value='{name}'/>{}</trace>",
            event.repeat(events)
        )
    };
    let traces = [
        trace("a", 3000),
        trace("b", 3000),
        trace("c", 101_000),
        trace("d", 1),
    ];
    let log = format!(
        "<log>{}<event><int key='v' value='x'/></event></log>",
        traces.concat()
    );
    let (found, reading) =
        read(log, "on_bad_row = 'skip'", &["v", "case:concept:name:text"]).unwrap();
    let runs = found.chunk_by(|one, next| one == next).map(<[_]>::len);
    assert_eq!(Vec::from_iter(runs), [3000, 3000, 101_000, 1]);
    assert_eq!(reading.skipped[0].line, Some(107_002));
}

#[test]
fn a_log_that_is_cut_short_or_malformed_says_so() {
    for end in ["<int key=\"v\" val", "<int key=\"v\" value=\"3\"/>"] {
        let cut = &LOG[..LOG.rfind(end).unwrap() + end.len()];
        refused(read_log(cut, ""), &["line 21", "cut short", "on_bad_row"]);
        assert_eq!(rows(read_log(cut, "on_bad_row = 'skip'")).len(), 2);
    }
    let crossed = LOG.replacen("</event>", "</trace>", 1);
    refused(
        read_log(crossed, "on_bad_row = 'skip'"),
        &["line 12", "not well-formed"],
    );
    let endless = LOG.replace("the log", &"x".repeat(17 << 20));
    refused(read_log(endless, ""), &["line 5", "16 MB"]);
}

#[test]
fn no_entity_is_expanded_but_xml_s_own() {
    let declared = "<!DOCTYPE log [<!ENTITY five \"5\"> <!ENTITY name \"b\">]>\n<log ";
    let log = LOG.replace("<log ", declared);
    assert_eq!(rows(read_log(&log, "")).len(), 3);
    for (value, entity) in [("1.234", "&five;"), ("&amp;", "&name;")] {
        refused(
            read_log(log.replace(value, entity), ""),
            &["no entity but XML's own"],
        );
    }
}

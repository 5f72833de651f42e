//! Files of many chunks, whose quoted cells hold delimiters, quotes and line breaks.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::read;

#[test]
fn any_number_of_threads_gives_the_rows_that_were_written() {
    const PIECES: [&str; 10] = [
        "a",
        "é",
        ",",
        ";",
        "\"",
        "\"\"",
        "\n",
        "\r\n",
        "\r",
        "\n7,x,1\n",
    ];
    for (seed, line_end) in [(1, "\n"), (2, "\r\n"), (3, "\r")] {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut below = |bound: usize| random.next_u32() as usize % bound;
        let mut file = format!("id,note,v{line_end}");
        let (mut expected, mut bad_lines, mut line) = (Vec::new(), Vec::new(), 2);
        for row in 0..40_000 {
            // Now and then a cell is longer than a chunk.
            let length = if row % 15_000 == 9 { 150_000 } else { below(6) };
            let note: String = (0..length).map(|_| PIECES[below(PIECES.len())]).collect();
            let note = format!("<{note}>");
            let value = if below(500) == 0 {
                "bad".to_owned()
            } else {
                row.to_string()
            };
            file += &format!("{row},\"{}\",{value}{line_end}", note.replace('"', "\"\""));
            match &*value {
                "bad" => bad_lines.push(line),
                _ => expected.push(format!("{row} 1970-01-01 {note} {row}")),
            }
            line += 1 + note.replace("\r\n", "\n").matches(['\r', '\n']).count() as u64;
        }
        for threads in [1, 2, 7] {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            let settings = "key = 'id'\non_bad_row = 'skip'";
            let (rows, reading) = pool
                .install(|| read(&file, settings, &["note:text", "v"]))
                .unwrap();
            let skipped: Vec<_> = reading.skipped.iter().filter_map(|bad| bad.line).collect();
            assert!(rows == expected, "seed {seed}, {threads} threads");
            assert_eq!(skipped, bad_lines);
        }
    }
}

#[test]
fn a_stray_quote_costs_one_row_however_far_the_next_is() {
    let rows = "a,1\n".repeat(100_000);
    for rest in ["", "\"b\",2\n"] {
        let file = format!("id,v\n\"a,1\n{rows}{rest}");
        let (_, reading) = read(file, "on_bad_row = 'skip'", &["v"]).unwrap();
        assert_eq!(
            (reading.rows, reading.skipped_rows),
            (100_000 + u64::from(!rest.is_empty()), 1)
        );
    }
}

//! The values that the boosted trees are given, and the types that the data decides.

use std::fmt::Write;

use portent_events::internal::{Holdout, InputColumn};
use portent_pattern::Type;

use crate::folder_of;
use crate::live::{Heard, stream};
use crate::memory::tables;
use crate::random::input_at;

#[test]
fn the_inputs_are_the_listed_ones_and_those_of_features_and_comparisons() {
    let more = "[define]\nkm = 'distance_km(lon, lat, 0, 0)'\nnear = 'km < 5'\n\
                [inputs]\nlisted = ['sum(amount, 24h)', 'kind', 'speed > 9', '7']";
    let pattern = "match = \"[not near] ; [km <= 5 and kind in ('a', 'b') or speed > prev(speed) - 1 or rise > 0]\"\n\
                   features = ['bins(km, 6, 7)', 'kind']";
    let recogniser = tables(more, pattern).compile().unwrap();
    let found = recogniser
        .inputs()
        .iter()
        .map(|input| (&*input.name, input.kind, input.is_margin));
    let number = |name, is_margin| (name, Type::Number, is_margin);
    assert_eq!(
        Vec::from_iter(found),
        [
            number("sum(amount, 24h)", false),
            ("kind", Type::Text, false),
            ("speed > 9", Type::Truth, false),
            number("bins(km, 6, 7)", false),
            number("km", false),
            number("km - 5", true),
            number("speed", false),
            number("prev(speed) - 1", false),
            number("speed - (prev(speed) - 1)", true),
            number("rise", true),
        ]
    );
}

#[test]
fn a_bare_column_is_a_number_if_it_is_one_outside_the_holdout() {
    // The second file is another batch, which the first rows know nothing of.
    let first = "k,t,number,held,mixed,word,comma\na,1,1.5,1,1,x,\"1,5\"\na,2,NA,2,2,NA,2\n";
    let second = "k,t,number,held,mixed,word,comma\nb,3,1e300,3,oops,y,3\nc,4,-2,oops,4,y,4\n";
    let tables = tables(
        "[inputs]\nlisted = ['number', 'held', 'mixed', 'word', 'comma', 'prev(held)']",
        "match = '[true]'",
    );
    for holdout in [Holdout::Events(0.25), Holdout::Keys(0.34)] {
        let dataset = tables
            .dataset_without(holdout, folder_of(&[first, second]).path())
            .unwrap();
        let column = |column| {
            Vec::from_iter((0..4).map(|event| input_at(column, event).to_string())).join(" ")
        };
        let largest = format!("1.5 missing {} -2", f64::from(f32::MAX));
        assert_eq!(
            Vec::from_iter(dataset.inputs.iter().map(column)),
            [
                &largest,
                "1 2 3 missing",
                "1 2 oops 4",
                "x NA y y",
                "1.5 2 3 4",
                "missing 1 missing missing"
            ]
        );

        // A model's tables bring the types to the forecaster.
        let stored = serde_json::to_string(dataset.recogniser().tables()).unwrap();
        let recogniser = crate::Tables(serde_json::from_str(&stored).unwrap())
            .compile()
            .unwrap();
        let Heard::Event { inputs, .. } = &stream(&recogniser, second, &[])[1] else {
            panic!()
        };
        assert_eq!(
            *inputs,
            Vec::from_iter(dataset.inputs.iter().map(|column| input_at(column, 3)))
        );
    }
}

#[test]
fn text_in_the_first_rows_does_not_decide_if_they_are_the_holdout() {
    let mut early = "k,t,x\n".to_owned();
    (0..8).for_each(|row| writeln!(early, "a,{row},{row}").unwrap());
    let folder = folder_of(&["k,t,x\nb,20,oops\nb,21,5\n", &early]);
    let tables = tables("[inputs]\nlisted = ['x']", "match = '[true]'");
    let read = |share| {
        tables
            .dataset_without(Holdout::Events(share), folder.path())
            .unwrap()
    };
    assert!(matches!(read(0.2).inputs[0], InputColumn::Numbers(_)));
    assert!(matches!(read(0.1).inputs[0], InputColumn::Texts(_)));
}

#[test]
fn a_sequence_s_end_is_known_by_what_ends_it() {
    let data = "time_format = 'epoch_seconds'\nmax_gap = '10s'\nreset = '100s'\nends = 'x'\n[inputs]\nlisted = []";
    let folder = folder_of(&["k,t,x\na,0,0\na,3,1\na,4,0\nb,95,0\n"]);
    let dataset = tables(data, "match = '[x]'")
        .dataset(folder.path())
        .unwrap();
    assert_eq!(
        [0, 1, 2].map(|sequence| dataset.end_of(sequence)),
        [3_000_000, 14_000_001, 100_000_000].map(Some)
    );
    let endless = tables("[inputs]\nlisted = []", "match = '[x]'")
        .dataset(folder.path())
        .unwrap();
    assert_eq!(endless.end_of(0), None);
}

#[test]
fn a_bin_is_described_by_its_range() {
    let tables = tables(
        "[define]\nkm = 'x / 1000'\nring = 'bins(km, 6, 7.5)'",
        "match = '[true]'\nfeatures = ['ring']",
    );
    let dataset = tables
        .dataset(folder_of(&["k,t,x\na,1,0\na,2,6000\na,3,7500\na,4,\n"]).path())
        .unwrap();
    let described = dataset
        .symbols
        .iter()
        .map(|symbol| dataset.recogniser().describe(symbol));
    assert_eq!(
        Vec::from_iter(described),
        ["km < 6", "6 <= km < 7.5", "km >= 7.5", "km is missing"]
    );
}

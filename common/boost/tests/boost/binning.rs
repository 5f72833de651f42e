//! Bins and tables.

use portent_boost::{Bins, Table};
use proptest::prelude::*;

fn unweighted(values: impl IntoIterator<Item = f32>, most: usize) -> Bins {
    let sample: Vec<_> = values.into_iter().map(|value| (value, 1.0)).collect();
    Bins::numbers(&sample, most)
}

proptest! {
    #![proptest_config(portent_testing::seeded!(300))]

    #[test]
    fn codes_rise_with_the_values_and_use_every_bin(
        mut values in prop::collection::vec(prop_oneof![prop::num::f32::ANY, (-9..9).prop_map(|whole| whole as f32)], 1..300),
        most in 1_usize..300,
    ) {
        let bins = unweighted(values.clone(), most);
        prop_assert_eq!(bins.code(f32::NAN), Bins::MISSING);
        values.retain(|value| !value.is_nan());
        values.sort_by(f32::total_cmp);
        values.dedup_by_key(|value| value.clamp(f32::MIN, f32::MAX));
        let mut codes: Vec<_> = values.iter().map(|&value| usize::from(bins.code(value))).collect();
        codes.dedup();
        prop_assert_eq!(codes, Vec::from_iter(1..=values.len().min(most).min(254)));
        let stored = postcard::to_stdvec(&bins).unwrap();
        prop_assert_eq!(postcard::from_bytes::<Bins>(&stored).unwrap(), bins);
    }
}

#[test]
fn an_edge_lies_midway_even_between_neighbouring_floats() {
    let bins = unweighted([1.0, 3.0], 63);
    assert_eq!(
        [2.0, 2.0_f32.next_up()].map(|value| bins.code(value)),
        [1, 2]
    );
    let close = [1.0, 1.0_f32.next_up(), 1.0_f32.next_up().next_up()];
    assert_eq!(
        close.map(|value| unweighted(close, 63).code(value)),
        [1, 2, 3]
    );
}

#[test]
fn bins_hold_equal_weights_beside_a_common_value() {
    let mut sample: Vec<_> = (0..600)
        .map(|whole| (whole as f32, if whole < 300 { 1.0 } else { 2.0 }))
        .collect();
    sample.push((1000.0, 1e5));
    let bins = Bins::numbers(&sample, 10);
    let mut weights = [0.0; 10];
    for (value, weight) in sample {
        weights[usize::from(bins.code(value)) - 1] += weight;
    }
    assert_eq!(weights[..9], [100.0; 9]);
}

#[test]
fn only_whole_numbers_below_the_count_are_categories() {
    let values = [
        0.0,
        -0.0,
        2.0,
        3.0,
        -1.0,
        0.5,
        256.0,
        f32::NAN,
        f32::INFINITY,
    ];
    assert_eq!(
        values.map(|value| Bins::categories(3).code(value)),
        [1, 1, 3, 0, 0, 0, 0, 0, 0]
    );
}

#[test]
fn one_value_is_constant_unless_it_has_gaps() {
    assert!(unweighted([], 63).is_constant());
    assert!(unweighted([f32::NAN], 63).is_constant());
    assert!(unweighted([0.0, -0.0], 63).is_constant());
    assert!(!unweighted([1.0, f32::NAN], 63).is_constant());
}

#[test]
fn a_stored_table_is_checked() {
    let columns = |last: Vec<u8>| {
        vec![
            (unweighted([1.0, 2.0], 63), vec![0, 1, 2]),
            (Bins::categories(2), last),
        ]
    };
    let read = |last| postcard::from_bytes::<Table>(&postcard::to_stdvec(&columns(last)).unwrap());
    let table = Table::new(columns(vec![2, 1, 0]));
    assert_eq!((table.rows(), table.columns(), table.bytes()), (3, 2, 6));
    assert_eq!(
        postcard::from_bytes(&postcard::to_stdvec(&table).unwrap()),
        Ok(table.clone())
    );
    assert_eq!(read(vec![2, 1, 0]), Ok(table));
    assert!(read(vec![2, 1]).is_err());
    assert!(read(vec![3, 1, 0]).is_err());
    let falling = r#"{"numbers": {"edges": [2, 1], "constant": false}}"#;
    assert!(serde_json::from_str::<Bins>(falling).is_err());
}

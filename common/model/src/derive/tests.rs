//! Each derived input against its definition, worked out from the whole sequence.

use portent_events::read::Zone;
use portent_pattern::{Source as Text, compile};
use proptest::prelude::*;

use super::*;

/// What the inputs of one series are after these values, which come ten seconds apart.
fn derived(series: Series, names: &[&str], values: &[f32]) -> Vec<f32> {
    let source = Text {
        pattern: "[true]",
        ..Text::default()
    };
    let progress = Progress::new(&compile(&source).unwrap().automaton, [0].into_iter());
    let input = |name: &&str| Input {
        series,
        statistic: (*name).into(),
    };
    let inputs = Vec::from_iter(names.iter().map(input));
    let derivation = Derivation::new(&inputs, progress, Zone::default(), Horizon::End).unwrap();
    let (mut memory, mut found) = (Memory::default(), vec![0.0; names.len()]);
    for (position, &value) in (0..).zip(values) {
        let seen = Seen {
            time: position * 10_000_000,
            state: 0,
            symbol: None,
            conditions: 0,
            is_match: false,
            values: &[value],
        };
        derivation.remember(&mut memory, &seen);
    }
    derivation.derive(&memory, &mut found);
    found
}

#[track_caller]
fn assert_derived(series: Series, values: &[f32], expected: &[(&str, Option<f32>)]) {
    let names = Vec::from_iter(expected.iter().map(|(name, _)| *name));
    for (found, (name, expected)) in derived(series, &names, values).into_iter().zip(expected) {
        let agrees = expected.map_or(found.is_nan(), |expected| (found - expected).abs() < 1e-3);
        assert!(agrees, "{name}: {found} and {expected:?}, of {values:?}");
    }
}

fn values() -> impl Strategy<Value = Vec<f32>> {
    let value = prop_oneof![5 => (0..4_u8).prop_map(f32::from), 1 => Just(MISSING)];
    prop::collection::vec(value, 1..50)
}

/// The values that are not missing, newest first, each with how many events ago it came.
fn known(values: &[f32]) -> (Vec<f32>, Vec<f32>) {
    let back = values.iter().rev().zip(0_u8..);
    back.filter(|(value, _)| !value.is_nan())
        .map(|(&value, ago)| (value, f32::from(ago)))
        .unzip()
}

proptest! {
    #![proptest_config(portent_testing::seeded!(64))]

    #[test]
    fn a_number_s_statistics_pass_over_missing_values(values in values()) {
        let (known, ago) = known(&values);
        let back = |steps: usize| known.get(steps).copied();
        let last = |count: usize| known.iter().copied().take(count);
        let mean = |count| back(0).map(|_| last(count).sum::<f32>() / last(count).len() as f32);
        let less = |other: Option<f32>| Some(back(0)? - other?);
        let squares = mean(10).map(|mean| last(10).map(|x| (x - mean) * (x - mean)).sum::<f32>());
        // The least-squares slope is also a weighted mean of the slopes between all pairs.
        let pairs = || (0..6_u8).flat_map(|old| (0..old).map(move |new| (new, old)));
        let rise = |(new, old): (u8, u8)| f32::from(old - new) * (known[usize::from(new)] - known[usize::from(old)]);
        let run: f32 = pairs().map(|(new, old)| f32::from(old - new).powi(2)).sum();
        let slope = back(5).map(|_| pairs().map(rise).sum::<f32>() / run);
        let path = |changes: usize| (0..changes).map(|at| Some((back(at)? - back(at + 1)?).abs())).sum::<Option<f32>>();
        assert_derived(Series::Number(Source::Value(0)), &values, &[
            ("slope of the last 6 of {}", slope),
            ("{} above the line through its last 6", less(mean(6).zip(slope).map(|(mean, slope)| mean + 2.5 * slope))),
            ("rank of {} among its last 20", back(0).map(|now| last(20).filter(|&x| x < now).count() as f32 / last(20).len() as f32)),
            ("distance moved by {} in 3 changes", path(3)),
            ("straightness of {} over 10 changes", less(back(10)).zip(path(10).filter(|&path| path > 0.0)).map(|(change, path)| change.abs() / path)),
            ("{}", back(0).filter(|_| ago[0] == 0.0)),
            ("last known {}", back(0)),
            ("{}, 2 values back", back(2)),
            ("change of {} over 3 values", less(back(3))),
            ("mean of the last 20 of {}", mean(20)),
            ("{} less its mean of the last 5", less(mean(5))),
            ("long-run mean of {}", mean(200)),
            ("{} above its lowest of the last 10", less(last(10).reduce(f32::min))),
            ("highest of the last 20 of {}", last(20).reduce(f32::max)),
            ("standard deviation of the last 10 of {}", back(1).and(squares).map(|sum| (sum / (last(10).len() - 1) as f32).sqrt())),
            ("change of {} a second", less(back(1)).map(|change| change / (10.0 * (ago[1] - ago[0])))),
        ]);
    }

    #[test]
    fn a_category_s_runs_and_occurrences_are_counted_in_events(values in values()) {
        let (known, ago) = known(&values);
        let run = known.iter().take_while(|&&value| value == known[0]).count();
        let since_change = run.checked_sub(1).map(|first| ago[first]);
        assert_derived(Series::Category(Source::Value(0)), &values, &[
            ("{}, 3 values back", known.get(3).copied()),
            ("{} before it last changed", known.get(run).copied()),
            ("events since {} changed", since_change),
            ("seconds since {} changed", since_change.map(|events| 10.0 * events)),
        ]);
        let since = known.iter().position(|&value| value == 2.0).map(|at| ago[at]);
        let count = known.iter().filter(|&&value| value == 2.0).count() as f32;
        assert_derived(Series::Occurrence(Event::Is(Source::Value(0), 2)), &values, &[
            ("events since {}", since),
            ("seconds since {}", since.map(|events| 10.0 * events)),
            ("count of {}", Some(count)),
            ("long-run share of {}", Some(count / values.len() as f32)),
        ]);
    }
}

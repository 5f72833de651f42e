//! How far the values that a model sees have moved between two stretches of events.
//!
//! The measure is the total variation distance: the share of the values that would have to change
//! their bin to make the two stretches alike.

use std::cmp::Reverse;
use std::ops::Range;

use portent_events::Dataset;
use portent_events::internal::InputColumn;

const BINS: usize = 10;
/// A stretch is sampled down to about this many events.
const MOST_EVENTS: usize = 20_000;

/// Each input's name and its shift, from 0 to 1. There are none if a stretch has no events.
pub fn shifts(dataset: &Dataset, before: Range<usize>, after: Range<usize>) -> Vec<(String, f64)> {
    if before.is_empty() || after.is_empty() {
        return Vec::new();
    }
    let samples = [before, after].map(sample);
    let of_categories = |category: &dyn Fn(usize) -> u32| {
        let [before, after] = samples
            .each_ref()
            .map(|all| all.iter().map(|&at| category(at)));
        category_shift(before.collect(), after.collect())
    };
    let inputs = dataset.recogniser().inputs().iter().zip(&dataset.inputs);
    let mut shifts = Vec::new();
    for (input, column) in inputs.filter(|(input, _)| !input.is_margin && !input.is_situation) {
        let shift = match column {
            InputColumn::Texts(texts) => of_categories(&|event| texts.ids[event]),
            InputColumn::Numbers(numbers) => {
                let [before, after] = samples
                    .each_ref()
                    .map(|all| all.iter().map(|&at| numbers[at]));
                number_shift(before.collect(), after.collect())
            }
        };
        shifts.push((input.name.clone(), shift));
    }
    let symbol = |event: usize| dataset.events[event].symbol.into();
    shifts.push(("conditions and features".to_owned(), of_categories(&symbol)));
    shifts
}

/// Its steps are uneven, so that it keeps time with no cycle of the data.
fn sample(ranks: Range<usize>) -> Vec<usize> {
    let step = ranks.len().div_ceil(MOST_EVENTS);
    let jitter =
        |rank: usize| ((rank - ranks.start) as u32).wrapping_mul(0x9e37_79b9) as usize >> 8;
    let chosen = ranks
        .clone()
        .step_by(step)
        .map(|rank| rank + jitter(rank) % step);
    chosen.filter(|rank| ranks.contains(rank)).collect()
}

/// The bins are the earlier values' tenths, what lies beyond them, and the missing values.
fn number_shift(before: Vec<f32>, after: Vec<f32>) -> f64 {
    let mut sorted = Vec::from_iter(before.iter().copied().filter(|number| !number.is_nan()));
    sorted.sort_unstable_by(f32::total_cmp);
    let edge = |bin: usize| {
        sorted
            .get((sorted.len().saturating_sub(1)) * bin / BINS)
            .copied()
    };
    let edges = Vec::from_iter((0..=BINS).filter_map(edge));
    distance(&before, &after, |number| match number.is_nan() {
        true => BINS + 2,
        false => edges.partition_point(|edge| edge < number),
    })
}

/// The bins are the commonest earlier values, and all others.
fn category_shift(mut before: Vec<u32>, after: Vec<u32>) -> f64 {
    before.sort_unstable();
    let mut runs = Vec::from_iter(before.chunk_by(PartialEq::eq));
    runs.sort_by_key(|run| Reverse(run.len()));
    let bin = |category: &u32| runs.iter().take(BINS).position(|run| run[0] == *category);
    distance(&before, &after, |category| bin(category).unwrap_or(BINS))
}

fn distance<T>(before: &[T], after: &[T], bin: impl Fn(&T) -> usize) -> f64 {
    let mut differences = [0.0; BINS + 3];
    for (values, sign) in [(before, 1.0), (after, -1.0)] {
        (values.iter()).for_each(|value| differences[bin(value)] += sign / values.len() as f64);
    }
    differences.into_iter().map(f64::abs).sum::<f64>() / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_is_the_share_of_values_that_moved() {
        let from = |first: u16| Vec::from_iter((first..first + 1000).map(f32::from));
        let percent = |shift: f64| (100.0 * shift).round();
        let shifts = [0, 300, 5000].map(|first| percent(number_shift(from(0), from(first))));
        assert_eq!(shifts, [0.0, 30.0, 100.0]);
        assert_eq!(
            percent(number_shift(vec![1.0; 4], vec![1.0, f32::NAN])),
            50.0
        );
        assert_eq!(
            percent(category_shift(vec![7, 7, 3, 3], vec![3, 7, 7, 9])),
            25.0
        );
    }
}

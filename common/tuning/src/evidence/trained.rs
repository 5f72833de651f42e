//! The evidence on a model that `[model]` asked for, from the predictions that its evaluation made.

use portent_events::Dataset;
use portent_model::Prediction;
use portent_model::train::{Split, Task};
use portent_results::evidence::{EtaBand, Etas};
use rayon::prelude::*;

use super::tally::{Judged, Moment, Setup, Tally};

const ETA_BANDS: usize = 8;

/// A tally of the folds, and one of the holdout if there is one. Blocks are not cut apart.
pub fn tallies(
    task: &Task,
    predictions: &[Prediction],
    is_blend: bool,
    setups: [Setup; 2],
) -> Vec<Tally> {
    let Task {
        dataset,
        split,
        alphabet,
        ..
    } = *task;
    let events = &dataset.events;
    let mut symbols = vec![None; dataset.symbols.len()];
    if !dataset.recogniser().symbol_is_late() {
        (0..)
            .zip(alphabet)
            .for_each(|(number, &symbol)| symbols[usize::from(symbol)] = Some(number));
    }
    let mut prediction_of = vec![u32::MAX; events.len()];
    (0..)
        .zip(predictions)
        .for_each(|(index, one)| prediction_of[one.event as usize] = index);
    let matches = matches(dataset, split);

    let tally = |is_holdout: bool| {
        let setup = setups[usize::from(is_holdout)];
        let tested = Vec::from_iter(split.folds.iter().map(|fold| fold.test));
        let blocks = if is_holdout {
            vec![split.blocks]
        } else {
            tested
        };
        let place = |rank: usize| {
            blocks
                .iter()
                .position(|&block| block == usize::from(split.block_of_event[rank]))
        };
        let moment = |&(_, rank): &(u32, u32)| {
            let (event, rank) = (&events[rank as usize], rank as usize);
            let judged = |one: &Prediction| Judged {
                probability: rounded(one.probability, setup.threshold),
                is_true: one.wait.is_some(),
                symbol: symbols[usize::from(event.symbol)],
                paper: one.markov.filter(|_| is_blend),
            };
            Moment {
                time: event.time,
                block: place(rank).expect("only tested events are visited"),
                is_match: matches[rank],
                forecast: predictions.get(prediction_of[rank] as usize).map(judged),
            }
        };
        let ranks = (0..events.len()).filter(|&rank| place(rank).is_some());
        let mut order = Vec::from_iter(ranks.map(|rank| (events[rank].sequence, rank as u32)));
        order.first()?;
        order.par_sort_unstable();
        let folds = (0..blocks.len() as i64).map(|fold| (!is_holdout).then_some(fold));
        let mut tally = Tally::new(folds, setup);
        for sequence in order.chunk_by(|a, b| a.0 == b.0) {
            tally.add(
                dataset.key_of_sequence[sequence[0].0 as usize],
                sequence.iter().map(moment),
            );
        }
        Some(tally)
    };
    [false, true].into_par_iter().filter_map(tally).collect()
}

/// Whether each event is a match. A holdout in time starts the automaton afresh.
fn matches(dataset: &Dataset, split: &Split) -> Vec<bool> {
    let cut = match split.by_key {
        true => dataset.events.len(),
        false => (split.block_of_event).partition_point(|&block| usize::from(block) < split.blocks),
    };
    let before = dataset.events[..cut].iter().map(|event| event.is_match);
    before
        .chain(
            dataset
                .replay(cut..dataset.events.len())
                .map(|seen| seen.is_match),
        )
        .collect()
}

/// Keeps nine binary digits, so that forecasts can be counted together, and the threshold's side.
fn rounded(probability: f64, threshold: f64) -> f64 {
    const STEP: u64 = 1 << 44;
    let rounded = f64::from_bits((probability.to_bits() + STEP / 2) / STEP * STEP);
    match probability > threshold {
        true => rounded.max(threshold.next_up()),
        false => rounded.min(threshold),
    }
}

/// `None` without a true forecast in the folds, or in a holdout that there is.
pub fn etas(predictions: &[Prediction], has_holdout: bool, interval: f64) -> Option<Etas> {
    let true_ones = |in_holdout: bool| {
        let part = predictions
            .iter()
            .filter(move |one| one.fold.is_none() == in_holdout);
        part.filter_map(|one| Some((one.eta, one.wait?)))
    };
    let [usual] = quantiles(true_ones(false).map(|(_, wait)| wait), [0.5])?;
    let mut judged = Vec::from_iter(true_ones(has_holdout));
    judged.first()?;
    judged.sort_by(|a, b| a.0.median.total_cmp(&b.0.median));
    let constant_mae = judged
        .iter()
        .map(|(_, wait)| (wait - usual).abs())
        .sum::<f64>()
        / judged.len() as f64;

    let (mut bands, mut rest) = (Vec::new(), &judged[..]);
    while !rest.is_empty() {
        // Equal medians stay together, and a short remainder joins the last band.
        let size = judged.len().div_ceil(ETA_BANDS);
        let last = if rest.len() < size + size / 2 {
            rest.len()
        } else {
            size
        } - 1;
        let band;
        (band, rest) =
            rest.split_at(rest.partition_point(|one| one.0.median <= rest[last].0.median));
        let etas = band.iter().map(|(eta, _)| [eta.low, eta.median, eta.high]);
        let levels = [(1.0 - interval) / 2.0, 0.5, (1.0 + interval) / 2.0];
        bands.push(EtaBand {
            forecasts: band.len() as u64,
            promised: [0, 1, 2]
                .map(|part| etas.clone().map(|eta| eta[part]).sum::<f64>() / band.len() as f64),
            real: quantiles(band.iter().map(|(_, wait)| *wait), levels)?,
        });
    }
    Some(Etas {
        constant_mae,
        bands,
    })
}

fn quantiles<const N: usize>(
    values: impl Iterator<Item = f64>,
    levels: [f64; N],
) -> Option<[f64; N]> {
    let mut values = Vec::from_iter(values);
    let last = values.len().checked_sub(1)?;
    values.sort_unstable_by(f64::total_cmp);
    Some(levels.map(|level| values[(level * last as f64).round() as usize]))
}

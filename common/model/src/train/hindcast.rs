//! What a finished model would have said live, at the events of a dataset.

use portent_events::Dataset;
use portent_failure::Failure;
use portent_forecast::Context;
use rayon::prelude::*;

use super::Truths;
use super::walk::shares;
use crate::{Forecast, Memory, ModelFile, Observed, Predictor, Present};

/// The forecast at each event that is `wanted`, with its rank, in event order. It fails if the
/// dataset lacks an input of the model.
pub fn hindcast(
    model: &ModelFile,
    (dataset, truths): (&Dataset, &Truths),
    wanted: impl Fn(usize) -> bool + Sync,
) -> Result<Vec<(usize, Forecast)>, Failure> {
    let predictor = Predictor::new(model, dataset.recogniser())?;
    let in_alphabet = |symbol| model.symbols.iter().position(|known| known == symbol);
    let symbols = Vec::from_iter(dataset.symbols.iter().map(in_alphabet));
    let mut last_wanted = vec![None; dataset.key_of_sequence.len()];
    for rank in (0..dataset.events.len()).filter(|&rank| wanted(rank)) {
        last_wanted[dataset.events[rank].sequence as usize] = Some(rank);
    }

    let shares = shares(dataset);
    let of_share = |share: usize| {
        let mut open = vec![<(Context, Memory)>::default(); last_wanted.len() / shares + 1];
        let (mut present, mut forecasts) = (Present::default(), Vec::new());
        for (rank, event) in dataset.events.iter().enumerate() {
            let sequence = event.sequence as usize;
            if sequence % shares != share || last_wanted[sequence] < Some(rank) {
                continue;
            }
            let observed = Observed {
                time: event.time,
                symbol: symbols[usize::from(event.symbol)].map(|number| number as u16),
                conditions: dataset.symbols[usize::from(event.symbol)].conditions,
                state: truths.states[rank],
                is_match: truths.learns_of_match[rank],
            };
            let ((context, memory), values) =
                (&mut open[sequence / shares], (&*dataset.inputs, rank));
            if wanted(rank) || model.correction_step().is_some() {
                let forecast = predictor.step(context, memory, &mut present, observed, &values);
                forecasts.extend(
                    forecast
                        .filter(|_| wanted(rank))
                        .map(|forecast| (rank, forecast)),
                );
            } else {
                predictor.pass(context, memory, &mut present, observed, &values);
            }
            if last_wanted[sequence] == Some(rank) {
                *memory = Memory::default();
            }
        }
        forecasts
    };
    let mut all: Vec<_> = (0..shares)
        .into_par_iter()
        .with_max_len(1)
        .flat_map_iter(of_share)
        .collect();
    all.par_sort_unstable_by_key(|&(rank, _)| rank);
    Ok(all)
}

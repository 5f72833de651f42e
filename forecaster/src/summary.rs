//! What the counts say of an input: warnings on the way, and a verdict and a log line at the end.

use std::sync::Arc;

use portent_failure::Failure;
use portent_model::Deployment;
use portent_model::engine::Tally;

use crate::metrics::Counts;
use crate::throttle::Throttle;

/// The share of unknown symbols is looked at after this many events, and at the end.
const SYMBOLS_A_CHECK: u64 = 1000;
/// Unknown symbols are common where more than one event in this many has one.
const COMMON_UNKNOWN: u64 = 10;

pub struct Summary {
    /// Each model's name if there are several, and its counts when its symbols were last looked at.
    models: Vec<(Option<String>, Tally)>,
    unknown_symbols: Throttle,
    has_evicted: bool,
    has_dropped: bool,
}

impl Summary {
    pub fn new(models: &[Arc<Deployment>]) -> Self {
        let name = |one: &Arc<Deployment>| (models.len() > 1).then(|| one.model.name.clone());
        Self {
            models: models
                .iter()
                .map(|one| (name(one), Tally::default()))
                .collect(),
            unknown_symbols: Throttle::default(),
            has_evicted: false,
            has_dropped: false,
        }
    }

    pub fn warn(&mut self, counts: &Counts) {
        let evicting = counts
            .models
            .iter()
            .find(|model| model.tally.evicted_keys > 0);
        if let Some(model) = evicting.filter(|_| !std::mem::replace(&mut self.has_evicted, true)) {
            let keys = model.keys;
            tracing::warn!("past --max-keys {keys}, the oldest keys lose their partial matches");
        }
        let drops = counts.models.iter().any(|model| model.tally.dropped > 0);
        if drops && !std::mem::replace(&mut self.has_dropped, true) {
            tracing::warn!(
                "a key has over 10,000 partial matches or 100,000 instances of workflows, and loses the oldest"
            );
        }
        self.check_symbols(counts, SYMBOLS_A_CHECK);
    }

    /// Warns if unknown symbols were common since the last look, once `enough` events have come.
    fn check_symbols(&mut self, counts: &Counts, enough: u64) {
        for ((name, before), model) in self.models.iter_mut().zip(&counts.models) {
            let now = model.tally;
            let events = now.forecasts + now.matches - before.forecasts - before.matches;
            if events < enough {
                continue;
            }
            let unknown = now.unknown_symbols - std::mem::replace(before, now).unknown_symbols;
            if unknown * COMMON_UNKNOWN > events {
                let model = name
                    .as_ref()
                    .map(|name| format!("{name}: "))
                    .unwrap_or_default();
                self.unknown_symbols.warn(format_args!(
                    "{model}{unknown} of the last {events} events have a symbol that training never \
                     saw, so their forecasts are poor: spell the features' values as in the \
                     training data, or train again"
                ));
            }
        }
    }

    pub fn log(&mut self, counts: &Counts) {
        self.check_symbols(counts, COMMON_UNKNOWN);
        if counts.events + counts.bad == 0 {
            return;
        }
        for ((name, _), model) in self.models.iter().zip(&counts.models) {
            let (tally, confusion) = (model.tally, model.tally.confusion);
            tracing::info!(
                model = name.as_deref(),
                events = counts.events,
                forecasts = tally.forecasts,
                matches = tally.matches,
                violations = (tally.violations > 0).then_some(tally.violations),
                dropped = (tally.dropped > 0).then_some(tally.dropped),
                bad = counts.bad,
                late = tally.late,
                expired_keys = tally.expired_keys,
                evicted_keys = tally.evicted_keys,
                tp = confusion.tp,
                fp = confusion.fp,
                tn = confusion.tn,
                "fn" = confusion.fn_,
                mcc = confusion.mcc(),
                "finished"
            );
        }
    }
}

/// Refuses a file or pipe that was mostly late, or of which nothing could be read.
pub fn judge_input(
    [events, late, bad]: [u64; 3],
    is_ordered: bool,
    help: Option<&str>,
) -> Result<(), Failure> {
    // A few late events are a fact of life, and a small file says little by its share.
    if late > events / 2 || late > (events / 4).max(10) {
        let cause = format!("{late} of its {events} events are late, and were skipped");
        return Err(Failure::input(cause).help(match is_ordered {
            true => "a timer or `by` needs the events of all keys in one order: sort them by time",
            false => "the forecaster takes events as they stand: sort them by time, oldest first",
        }));
    }
    if events == 0 && bad > 0 {
        return Err(Failure::input("no event could be read").help_if_any(help));
    }
    Ok(())
}

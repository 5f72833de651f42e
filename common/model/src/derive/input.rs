//! How an input is named: by its series and a statistic. These types are part of `model.json`.

use serde::{Deserialize, Serialize};

use super::timing::Now;
use super::{MISSING, Progress, Seen};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    pub series: Series,
    /// A [`Statistic::name`].
    pub statistic: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Series {
    Timing,
    Number(Source),
    Category(Source),
    Occurrence(Event),
}

/// Where a number or a category comes from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    /// By its place in [`Seen::values`].
    Value(usize),
    Symbol,
    State,
    EventsToGo,
}

/// Something that either occurs at an event or does not.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    Match,
    Condition(u8),
    /// The category has this value.
    Is(Source, u16),
}

/// Which trees are offered a statistic.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tier {
    /// It says something even of a value that a sequence is given once.
    Plain,
    Base,
    /// These help together and hardly one by one, so only the randomised trees see them.
    Further,
    /// Only for the margin of a comparison, where 0 is the value that matters.
    Margin,
    /// It grows with the sequence, so over a few long ones it would only tell the date.
    Growing,
    /// It repeats after this many hours, and helps only if training spans several such cycles.
    Cycle(u16),
}

/// Something to read from a series' memory `M`.
#[derive(Debug)]
pub(super) struct Statistic<M> {
    /// For people, with `{}` for the series. Stored models go by it, so it may never change.
    pub name: &'static str,
    pub tier: Tier,
    pub of: fn(&M, &Now) -> f32,
}

pub(super) const fn statistic<M>(
    tier: Tier,
    name: &'static str,
    of: fn(&M, &Now) -> f32,
) -> Statistic<M> {
    Statistic { name, tier, of }
}

impl Series {
    /// Every input that can be derived from this series.
    pub fn inputs(self) -> Vec<(Input, Tier)> {
        fn list<M>(series: Series, statistics: &[Statistic<M>]) -> Vec<(Input, Tier)> {
            let input = |statistic: &Statistic<M>| Input {
                series,
                statistic: statistic.name.to_owned(),
            };
            statistics.iter().map(|s| (input(s), s.tier)).collect()
        }
        match self {
            Series::Timing => list(self, super::timing::STATISTICS),
            Series::Number(_) => list(self, super::number::STATISTICS),
            Series::Category(_) => list(self, super::category::STATISTICS),
            Series::Occurrence(_) => list(self, super::occurrence::STATISTICS),
        }
    }

    pub fn source(self) -> Option<Source> {
        match self {
            Series::Number(source)
            | Series::Category(source)
            | Series::Occurrence(Event::Is(source, _)) => Some(source),
            Series::Timing | Series::Occurrence(_) => None,
        }
    }
}

impl Input {
    /// The source whose categories this input takes as its values, unless it is a number.
    pub fn categories_of(&self) -> Option<Source> {
        match self.series {
            Series::Category(source) if super::category::is_category(&self.statistic) => {
                Some(source)
            }
            _ => None,
        }
    }
}

impl Source {
    pub(super) fn value(self, seen: &Seen, progress: &Progress) -> f32 {
        match self {
            Source::Value(index) => seen.values[index],
            Source::Symbol => seen.symbol.map_or(MISSING, f32::from),
            Source::State => progress.rank(seen.state),
            Source::EventsToGo => progress.events_to_go(seen.state),
        }
    }
}

impl Event {
    pub(super) fn occurs(self, seen: &Seen, progress: &Progress) -> bool {
        match self {
            Event::Match => seen.is_match,
            Event::Condition(bit) => seen.conditions.checked_shr(bit.into()).unwrap_or(0) & 1 == 1,
            Event::Is(source, category) => source.value(seen, progress) == f32::from(category),
        }
    }
}

//! Which inputs the trees are offered. Only the events outside the holdout have a say.

use portent_events::internal::InputColumn;

use super::Task;
use crate::derive::{Derivation, Event, Input, Series, Source, Tier};
use crate::trees::NamedValue;

/// As many as one column of the booster's table can tell apart.
pub(super) const MOST_CATEGORIES: usize = 254;
/// So many of a category's commonest values are also followed one by one.
const FOLLOWED_VALUES: usize = 8;
const FOLLOWED_SYMBOLS: usize = 12;
const FOLLOWED_CONDITIONS: usize = 16;
/// With fewer sequences, a value that grows with its sequence mostly tells the date.
const SEQUENCES_FOR_GROWTH: usize = 20;
const CYCLES_FOR_A_CLOCK: i64 = 3;
/// Past this many, an experiment with very many columns gets only their plainest statistics.
const MOST_INPUTS: usize = 1500;

#[derive(Default)]
pub(super) struct Offer {
    /// One for each of the recogniser's inputs, but the situation.
    pub values: Vec<NamedValue>,
    pub inputs: Vec<Input>,
    /// For each input, whether both kinds of tree see it.
    pub is_base: Vec<bool>,
    /// How many of the inputs, from the first, are plain.
    pub plain: usize,
    /// For each value that is text, the category of each entry in the dataset's dictionary.
    pub categories: Vec<Vec<f32>>,
}

impl Offer {
    /// The paper's model alone is offered nothing.
    pub fn of(task: &Task, with_trees: bool) -> Self {
        let mut offer = Self::default();
        if !with_trees {
            return offer;
        }
        let mut offered = pattern_inputs(task);
        let columns = task.recogniser().inputs().iter().zip(&task.dataset.inputs);
        for (index, (input, column)) in columns.enumerate().filter(|(_, it)| !it.0.is_situation) {
            let source = Source::Value(index);
            let (names, categories) = categories(task, column);
            let value = |event| value_at(column, &categories, event);
            let changes = changes_within_sequences(task, value);
            let mut inputs = match &names {
                None => number_inputs(source),
                Some(names) => category_inputs(source, 0..names.len().min(FOLLOWED_VALUES) as u16),
            };
            inputs.retain(|&(_, tier)| match tier {
                Tier::Plain => true,
                // The past of the number itself says more.
                _ if input.is_binned => false,
                Tier::Margin => changes && input.is_margin,
                // Those of the comparison's sides say nearly the same.
                Tier::Further if input.is_margin => false,
                _ => changes,
            });
            offered.extend(inputs);
            offer.categories.push(categories);
            offer.values.push(NamedValue::new(input, names));
        }

        let (first, last) = task.training_span();
        let hours = last.saturating_sub(first) / 3_600_000_000;
        let sequence = |event: usize| task.dataset.events[event].sequence;
        let mut is_trained_on = vec![false; task.dataset.key_of_sequence.len()];
        (task.training_events()).for_each(|e| is_trained_on[sequence(e) as usize] = true);
        let sequences = is_trained_on.into_iter().filter(|&is| is).count();
        let excerpt = task.dataset.excerpt.as_ref();
        // Without its beginning, a sequence seems younger than the forecaster will find it.
        let are_whole = excerpt.is_none_or(|excerpt| 10 * excerpt.cut_sequences <= sequences);
        offered.retain(|&(_, tier)| match tier {
            Tier::Growing => sequences >= SEQUENCES_FOR_GROWTH && are_whole,
            Tier::Cycle(cycle) => hours >= CYCLES_FOR_A_CLOCK * i64::from(cycle),
            _ => true,
        });
        // Of two inputs that turn out equal the first is kept, so the plainer name must lead.
        offered.sort_by_key(|&(_, tier)| (tier != Tier::Plain, is_further(tier)));
        offer.plain = offered.partition_point(|&(_, tier)| tier == Tier::Plain);
        offered.truncate(MOST_INPUTS.max(offer.plain));
        (offer.inputs, offer.is_base) = (offered.into_iter())
            .map(|(input, tier)| (input, !is_further(tier)))
            .unzip();
        offer
    }

    /// Keeps only the inputs at these places.
    pub fn keep(&mut self, places: impl Iterator<Item = usize>) {
        let kept = places.map(|at| (self.inputs[at].clone(), self.is_base[at]));
        (self.inputs, self.is_base) = kept.unzip();
    }

    /// The value that an input shows as it is, with nothing derived from it.
    pub fn value_shown_by(&self, input: usize) -> Option<&NamedValue> {
        match self.inputs[input].series.source()? {
            Source::Value(index) if input < self.plain => Some(&self.values[index]),
            _ => None,
        }
    }

    pub fn derivation(&self, task: &Task) -> Derivation {
        let zone = task.recogniser().tables().data.time_zone.clone();
        Derivation::new(&self.inputs, task.progress(), zone, task.horizon())
            .expect("these inputs come from this version's tables")
    }
}

fn is_further(tier: Tier) -> bool {
    matches!(tier, Tier::Further | Tier::Margin)
}

/// One of the recogniser's inputs at an event, as the trees see it.
#[inline]
pub(super) fn value_at(column: &InputColumn, categories: &[f32], event: usize) -> f32 {
    match column {
        InputColumn::Numbers(numbers) => numbers[event],
        InputColumn::Texts(texts) => categories[texts.ids[event] as usize],
    }
}

/// What the pattern and the times say, whatever the columns are.
fn pattern_inputs(task: &Task) -> Vec<(Input, Tier)> {
    let mut inputs = Series::Category(Source::State).inputs();
    inputs.extend(Series::Number(Source::EventsToGo).inputs().drain(..1));
    inputs.extend(Series::Timing.inputs());
    inputs.extend(Series::Occurrence(Event::Match).inputs());
    let conditions = task.recogniser().compiled().conditions.len();
    for bit in 0..conditions.min(FOLLOWED_CONDITIONS) {
        inputs.extend(Series::Occurrence(Event::Condition(bit as u8)).inputs());
    }
    let in_alphabet = task.symbols_in_alphabet();
    let symbol = |event: usize| in_alphabet[usize::from(task.dataset.events[event].symbol)];
    let symbols = task.training_events().filter_map(symbol).map(usize::from);
    let commonest = commonest(symbols, task.alphabet.len()).into_iter();
    let followed = commonest.take(FOLLOWED_SYMBOLS).map(|symbol| symbol as u16);
    for (input, tier) in category_inputs(Source::Symbol, followed) {
        let is_one_symbol = matches!(input.series, Series::Occurrence(_));
        let demoted = is_one_symbol && tier == Tier::Base;
        inputs.push((input, if demoted { Tier::Further } else { tier }));
    }
    inputs
}

/// A reading that is repeated may be stale, so a number's runs count as a category's do.
fn number_inputs(source: Source) -> Vec<(Input, Tier)> {
    let mut runs = Series::Category(source).inputs();
    runs.retain(|(input, _)| input.categories_of().is_none());
    [Series::Number(source).inputs(), runs].concat()
}

fn category_inputs(source: Source, followed: impl Iterator<Item = u16>) -> Vec<(Input, Tier)> {
    let occurrences = followed.map(|value| Series::Occurrence(Event::Is(source, value)));
    let series = [Series::Category(source)].into_iter().chain(occurrences);
    series.flat_map(Series::inputs).collect()
}

/// A text column's commonest values, and the place among them of each entry in its dictionary.
fn categories(task: &Task, column: &InputColumn) -> (Option<Vec<String>>, Vec<f32>) {
    let InputColumn::Texts(texts) = column else {
        return (None, Vec::new());
    };
    let ids = task
        .training_events()
        .map(|event| texts.ids[event] as usize);
    let mut commonest = commonest(ids, texts.dictionary.len());
    commonest.retain(|&id| !texts.dictionary.get(id as u32).is_empty());
    commonest.truncate(MOST_CATEGORIES);
    let mut categories = vec![f32::NAN; texts.dictionary.len()];
    for (category, &id) in commonest.iter().enumerate() {
        categories[id] = category as f32;
    }
    let name = |&id: &usize| texts.dictionary.get(id as u32).to_owned();
    (Some(commonest.iter().map(name).collect()), categories)
}

/// The distinct numbers below `bound`, by falling count and then by first appearance.
fn commonest(numbers: impl Iterator<Item = usize>, bound: usize) -> Vec<usize> {
    let (mut counts, mut distinct) = (vec![0_u32; bound], Vec::new());
    for number in numbers {
        if counts[number] == 0 {
            distinct.push(number);
        }
        counts[number] += 1;
    }
    distinct.sort_by_key(|&number| std::cmp::Reverse(counts[number]));
    distinct
}

/// Whether some sequence is given two different values. If not, the past has nothing to add.
fn changes_within_sequences(task: &Task, value: impl Fn(usize) -> f32) -> bool {
    let mut last = vec![f32::NAN; task.dataset.key_of_sequence.len()];
    let known = (task.training_events()).filter(|&event| !value(event).is_nan());
    known.into_iter().any(|event| {
        let last = &mut last[task.dataset.events[event].sequence as usize];
        let before = std::mem::replace(last, value(event));
        !before.is_nan() && before != *last
    })
}

//! The model's inputs at every event, and the types of those that only the data can decide.

use std::collections::BTreeMap;

use portent_pattern::internal::Input;
use portent_pattern::{NodeId, Type};
use portent_read::decimal_mark_of;

use super::{Dataset, Event, Holdout};
use crate::Error;
use crate::read::{DecimalMark, Format, Texts};
use crate::recognise::{Registers, Values};
use crate::stream::InputValues;

/// One input's value at each event.
#[derive(Debug, Clone)]
pub enum InputColumn {
    /// NaN is missing. Truth values are 0 and 1.
    Numbers(Vec<f32>),
    /// The empty text is missing.
    Texts(Texts),
}

/// The inputs of undecided type that are numbers, by name.
pub(super) type Numbers = BTreeMap<String, DecimalMark>;

impl InputColumn {
    pub(super) fn with_capacity(kind: Type, events: usize) -> Self {
        match kind {
            Type::Text => Self::Texts(Texts {
                ids: Vec::with_capacity(events),
                ..Texts::default()
            }),
            _ => Self::Numbers(Vec::with_capacity(events)),
        }
    }

    #[inline]
    pub(super) fn push(&mut self, registers: &Registers, node: NodeId) {
        match self {
            Self::Numbers(numbers) => numbers.push(registers.single(node)),
            Self::Texts(texts) => texts.ids.push(
                texts
                    .dictionary
                    .intern(registers.text(node).unwrap_or_default()),
            ),
        }
    }
}

/// A dataset's columns, and the rank of an event.
impl InputValues for (&[InputColumn], usize) {
    fn number(&self, input: usize) -> f32 {
        match &self.0[input] {
            InputColumn::Numbers(numbers) => numbers[self.1],
            InputColumn::Texts(_) => f32::NAN,
        }
    }

    fn text(&self, input: usize) -> Option<&str> {
        match &self.0[input] {
            InputColumn::Texts(texts) => Some(texts.get(self.1)).filter(|text| !text.is_empty()),
            InputColumn::Numbers(_) => None,
        }
    }
}

/// Reads the data with the right type for each input.
///
/// Held as text, a column of numbers would take several times the room. So `first_rows`, in which
/// all are text, suggest the types, and the data is read again only if the rest proves them wrong.
pub(super) fn read_typed(
    first_rows: Option<Dataset>,
    holdout: Holdout,
    read: impl Fn(&Numbers) -> Result<Dataset, Error>,
) -> Result<Dataset, Error> {
    let suggested = |format: &Format| {
        let numbers = first_rows
            .as_ref()
            .map(|rows| rows.texts_that_are_numbers(holdout, format));
        numbers.unwrap_or_default()
    };
    let mut numbers = suggested(&Format::default());
    let mut dataset = read(&numbers)?;

    let (guesses, confirmed) = (numbers.len(), suggested(&dataset.reading.format));
    numbers.retain(|name, mark| {
        confirmed.get(name) == Some(mark) && !dataset.has_misfit(name, holdout)
    });
    if numbers.len() < guesses {
        drop(dataset);
        dataset = read(&numbers)?;
    }
    let mut missed = dataset.texts_that_are_numbers(holdout, &dataset.reading.format);
    if !missed.is_empty() {
        numbers.append(&mut missed);
        drop(dataset);
        dataset = read(&numbers)?;
    }
    for column in &mut dataset.inputs {
        if let InputColumn::Numbers(numbers) = column {
            numbers
                .iter_mut()
                .filter(|number| number.is_infinite())
                .for_each(|number| *number = f32::NAN);
        }
    }
    Ok(dataset)
}

impl Dataset {
    fn typed_by_data(&self) -> impl Iterator<Item = (&Input, &InputColumn)> {
        let all = self.recogniser.inputs().iter().zip(&self.inputs);
        all.filter(|(input, _)| input.is_typed_by_data)
    }

    /// The values of the events outside the holdout.
    fn for_training<T: Copy>(&self, values: &[T], holdout: Holdout) -> impl Iterator<Item = T> {
        let (events, keys) = match holdout {
            Holdout::Keys(_) => (values.len(), holdout.kept(self.keys())),
            Holdout::After(span) => {
                let is_early = |event: &Event| event.time - self.events[0].time < span;
                (self.events.partition_point(is_early), self.keys())
            }
            _ => (holdout.kept(values.len()), self.keys()),
        };
        (self.events.iter().zip(&values[..events]))
            .filter(move |(event, _)| {
                (self.key_of_sequence[event.sequence as usize] as usize) < keys
            })
            .map(|(_, &value)| value)
    }

    fn texts_that_are_numbers(&self, holdout: Holdout, format: &Format) -> Numbers {
        let number = |(input, column): (&Input, &InputColumn)| {
            let InputColumn::Texts(texts) = column else {
                return None;
            };
            let mut is_used = vec![false; texts.dictionary.len()];
            self.for_training(&texts.ids, holdout)
                .for_each(|id| is_used[id as usize] = true);
            let ids = (0..is_used.len() as u32).filter(|&id| is_used[id as usize]);
            let values = ids.map(|id| texts.dictionary.get(id));
            Some((input.name.clone(), decimal_mark_of(values, format)?))
        };
        self.typed_by_data().filter_map(number).collect()
    }

    /// Whether an input that was read as numbers has another text outside the holdout.
    fn has_misfit(&self, name: &str, holdout: Holdout) -> bool {
        self.typed_by_data().any(|(input, column)| match column {
            InputColumn::Numbers(numbers) if input.name == name => {
                self.for_training(numbers, holdout).any(f32::is_infinite)
            }
            _ => false,
        })
    }
}

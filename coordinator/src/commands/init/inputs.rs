//! Chooses the columns that the boosted trees see, and says why each other one is left out.
//!
//! A column that tells the future gives a fine holdout and a useless forecaster. Nothing in the data
//! proves that one does, so whatever might is left for the user to put in.

use portent_events::read::Profile;
use portent_pattern::{Type, quote_name};

use super::column::{is_identifier, is_label, is_whole, words};
use super::roles::Roles;
use super::sample::Sample;
use super::time::RECENT;

/// Each input brings dozens of derived ones.
const MOST_INPUTS: usize = 20;
/// Text with more values than this names things, and does not sort them.
const MOST_CATEGORIES: u64 = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    Label,
    Identifier,
    FixedWithinKey,
    Time,
    Counter,
    ManyValues,
    Surplus,
}

impl Doubt {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Label => "a label, which the live feed may lack: see `late` above",
            Self::Identifier => "an identifier: the model would learn it by heart",
            Self::FixedWithinKey => "never changes within a key, so it may tell the future",
            Self::Time => "a time, which may have been filled in later",
            Self::Counter => "only rises, so training never sees its later values",
            Self::ManyValues => "text with too many different values",
            Self::Surplus => "left out to keep the first run quick",
        }
    }
}

/// A column that varies, and is neither the key nor the time.
pub struct Input<'a> {
    pub column: &'a Profile,
    /// Why it is left out, if it is.
    pub doubt: Option<Doubt>,
}

impl Input<'_> {
    pub fn expression(&self) -> String {
        let name = quote_name(&self.column.name);
        match self.column.kind == Type::Number && is_identifier(self.column) {
            true => format!("text({name})"),
            false => name,
        }
    }
}

/// They are in the file's order.
pub fn choose<'a>(sample: &'a Sample, roles: &Roles) -> Vec<Input<'a>> {
    let rows = sample.description.rows;
    let fixed = sample.fixed_within(&roles.key);
    let varies =
        |column: &&Profile| column.distinct > 1 || column.distinct == 1 && column.missing > 0;
    let columns = sample.description.columns.iter().filter(varies);
    let mut inputs = Vec::from_iter(columns.filter(|column| !roles.has(column)).map(|column| {
        let doubt = doubt(column, fixed.contains(&*column.name), rows);
        Input { column, doubt }
    }));
    let mut sound = Vec::from_iter(inputs.iter_mut().filter(|input| input.doubt.is_none()));
    sound.sort_by_key(|input| input.column.missing * 2 > rows);
    for input in sound.into_iter().skip(MOST_INPUTS) {
        input.doubt = Some(Doubt::Surplus);
    }
    inputs
}

fn doubt(column: &Profile, is_fixed: bool, rows: u64) -> Option<Doubt> {
    let (is_text, has_variety) = (column.kind == Type::Text, column.distinct > 10);
    let times = column.times.as_ref();
    // `concept:name` and `status_code` sort events into kinds.
    let is_kind = column.distinct <= MOST_CATEGORIES.min(rows / 2)
        && words(&column.name)
            .last()
            .is_some_and(|word| word == "name" || word == "code");
    // The `index` of air quality or of a market is a measurement.
    let names_things = is_identifier(column) && is_whole(column) && !is_kind;
    let is_time = |first, last| {
        is_text || RECENT.contains(first) && RECENT.contains(last) && is_whole(column)
    };
    let only_rises =
        has_variety && is_whole(column) && times.is_some_and(|times| times.in_order == 1.0);
    [
        (is_label(column), Doubt::Label),
        (is_fixed, Doubt::FixedWithinKey),
        (names_things, Doubt::Identifier),
        (
            times.is_some_and(|times| is_time(&times.first, &times.last)),
            Doubt::Time,
        ),
        (only_rises, Doubt::Counter),
        (
            is_text && has_variety && column.distinct > MOST_CATEGORIES.min(rows / 2),
            Doubt::ManyValues,
        ),
    ]
    .into_iter()
    .find_map(|(applies, doubt)| applies.then_some(doubt))
}

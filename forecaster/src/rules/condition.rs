//! A rule's `when`, with what it remembers of earlier outputs.

use portent_events::internal::{Formula, Ledger, Limits};
use portent_events::read::{DecimalMark, Zone};
use portent_events::{KeyState, Value};
use portent_pattern::internal::duration::DAY;
use portent_pattern::{Problem, Type};

use super::subject::{EventColumns, Field, KINDS, Subject};

#[derive(Clone)]
pub struct Condition {
    formula: Formula,
    fields: Vec<Field>,
    /// The one kind of output of which it can hold. The others need not be remembered.
    kind: Option<String>,
    /// If it looks back: a sequence for each kind, name or model, and key, stamped with its time.
    sequences: Option<Ledger<String, i64, KeyState>>,
    sequence_name: String,
}

/// A formula's fault, for a message about its line.
pub(super) fn in_words(problem: Problem) -> String {
    let help = problem.help.map(|help| format!("\nhelp: {help}"));
    problem.message + &help.unwrap_or_default()
}

impl Condition {
    pub(super) fn compile(
        source: &str,
        mark: DecimalMark,
        limits: Limits,
        event_columns: &mut EventColumns,
    ) -> Result<Self, String> {
        let formula = Formula::compile(source, Some(Type::Truth), (Zone::default(), mark), limits);
        let (formula, mut fields) = (formula.map_err(in_words)?, Vec::new());
        for (index, column) in formula.columns().iter().enumerate() {
            if let Some(name) = column.name.strip_prefix("event.") {
                fields.push(event_columns.field(name));
                continue;
            }
            let (field, kind) = Field::named(&column.name)?;
            // A column whose type no use decides counts as text.
            let is_decided = column.kind != Type::Text || formula.texts_beside(index).count() > 0;
            if is_decided && kind != column.kind {
                return Err(format!("`{}` is {kind}, not {}", column.name, column.kind));
            }
            fields.push(field);
        }
        let kind = (formula.columns().iter()).position(|column| column.name == "kind");
        let is_unknown = |kind: &&str| !KINDS.contains(kind);
        if let Some(other) = kind.and_then(|kind| formula.texts_beside(kind).find(is_unknown)) {
            return Err(format!(
                "`kind` is 'match', 'forecast' or 'kpi', and never {other:?}"
            ));
        }
        // A span with `by` covers the outputs of every kind.
        let kind = kind.filter(|_| !formula.has_groups());
        Ok(Self {
            kind: kind
                .and_then(|kind| formula.required_text(kind))
                .map(str::to_owned),
            sequences: (formula.looks_back())
                .then(|| Ledger::new(limits.max_keys, limits.checkpointed)),
            sequence_name: String::new(),
            formula,
            fields,
        })
    }

    pub(super) fn has_groups(&self) -> bool {
        self.formula.has_groups()
    }

    #[inline]
    pub(super) fn holds(&mut self, subject: Subject) -> bool {
        if self
            .kind
            .as_ref()
            .is_some_and(|kind| kind != subject.kind())
        {
            return false;
        }
        let (time, mut lone) = (subject.time(), KeyState::default());
        let sequence = self.sequences.as_mut().map_or(&mut lone, |sequences| {
            self.sequence_name.clear();
            (self.sequence_name).extend([
                subject.kind(),
                "/",
                subject.source(),
                "/",
                subject.key(),
            ]);
            let broken = subject.output().and_then(|output| output.violation);
            self.sequence_name
                .extend(broken.into_iter().flat_map(|name| ["/", name]));
            sequences.touch(self.sequence_name.as_str(), time)
        });
        // An output that was dated far ahead must not hold up the sequence's time for good.
        if sequence.latest() > Some(time.saturating_add(DAY)) {
            *sequence = KeyState::default();
        }
        let value_of = |column: usize| self.fields[column].of(subject);
        self.formula.evaluate(sequence, time, value_of) == Value::Truth(true)
    }

    pub(super) fn take_changes(&mut self, store: &mut impl FnMut(&str, Option<Vec<u8>>)) {
        (self.sequences.iter_mut()).for_each(|sequences| sequences.take_changes("outputs", store));
        self.formula.take_changes(store);
    }

    pub(super) fn restore(&mut self, name: &str, record: &[u8]) -> Option<()> {
        let Some(name) = name.strip_prefix("outputs/") else {
            return self.formula.restore(name, record);
        };
        let fits = |sequence: &KeyState| self.formula.fits(sequence);
        self.sequences
            .as_mut()?
            .restore(name, record, fits)
            .map(drop)
    }
}

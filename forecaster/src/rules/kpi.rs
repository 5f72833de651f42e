//! A key performance indicator: a formula over the events of each period, for each value of `by`.

use std::ops::Range;

use portent_events::internal::{Formula, Ledger, Limits, Reset, period_of};
use portent_events::read::{DecimalMark, Zone};
use portent_events::{KeyState, Value, format_time};
use portent_model::engine::{CoolDownList, LONGEST_KEY, Output};
use portent_pattern::{Type, quote_name};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::condition::in_words;
use super::subject::{EventColumns, Field, Subject};
use crate::throttle::Throttle;

/// A gap in the events gives values for at most so many periods, and so many values in all.
const LONGEST_GAP: (usize, usize) = (10_000, 1_000_000);

/// A KPI's value for one period and one value of `by`.
pub struct Reading {
    pub name: String,
    pub key: String,
    /// The period's start.
    pub time: i64,
    pub value: Option<f64>,
    pub recent_mcc: Option<f64>,
}

impl Reading {
    pub fn write(&self, id: &str, line: &mut Vec<u8>) {
        let (name, key, time) = (json!(self.name), json!(self.key), format_time(self.time));
        let value = match self.value {
            Some(whole) if whole.fract() == 0.0 && whole.abs() < 1e15 => json!(whole as i64),
            value => json!(value),
        };
        let fields = format!(r#""name":{name},"key":{key},"time":"{time}","value":{value}"#);
        line.extend(format!(r#"{{"kind":"kpi",{fields},"id":"{id}"}}"#).bytes());
    }
}

/// A formula over an event's columns, and `matched` and `positive`.
#[derive(Clone)]
pub(super) struct OverEvents {
    formula: Formula,
    fields: Vec<Field>,
    uses_matched: bool,
}

/// What a KPI's formulas are compiled with.
pub(super) struct Compiler<'a> {
    pub notation: (Zone, DecimalMark),
    pub limits: Limits,
    pub event_columns: &'a mut EventColumns,
}

impl Compiler<'_> {
    pub fn value(&mut self, source: &str) -> Result<OverEvents, String> {
        let value = self.compile(source, Some(Type::Number))?;
        if !value.formula.looks_back() {
            return Err("a KPI sums up a period\nhelp: use a function such as `count(c)`, `sum(x)` or `mean(x)`".into());
        }
        if value.formula.has_groups() {
            return Err("a KPI's spans take no `by`\nhelp: give `by` as a key of the KPI".into());
        }
        Ok(value)
    }

    /// It is an expression, or else the name of a column as it stands.
    pub fn by(&mut self, source: &str) -> Result<OverEvents, String> {
        let by = match self.compile(source, None) {
            Err(_) if !source.contains(['(', '`']) => self.compile(&quote_name(source), None),
            compiled => compiled,
        }?;
        if by.formula.looks_back() {
            return Err("`by` cannot look back\nhelp: name a definition of the experiment".into());
        }
        Ok(by)
    }

    fn compile(&mut self, source: &str, kind: Option<Type>) -> Result<OverEvents, String> {
        let formula = Formula::compile(source, kind, self.notation.clone(), self.limits);
        let formula = formula.map_err(in_words)?;
        let names = formula.columns().iter().map(|column| &*column.name);
        let fields = names.clone().map(|name| match name {
            "matched" => Field::OfOutput(|s| Some(Value::Truth(s.output()?.forecast.is_none()))),
            "positive" => Field::OfOutput(|s| {
                Some(Value::Truth(
                    s.output()?.forecast.is_some_and(|f| f.positive),
                ))
            }),
            _ => (self.event_columns).field(name.strip_prefix("event.").unwrap_or(name)),
        });
        Ok(OverEvents {
            fields: fields.collect(),
            uses_matched: names.clone().any(|name| name == "matched"),
            formula,
        })
    }
}

impl OverEvents {
    fn evaluate(&mut self, sequence: &mut KeyState, output: &Output, time: i64) -> Value<&str> {
        let value_of = |column: usize| self.fields[column].of(Subject::Event(output));
        self.formula.evaluate(sequence, time, value_of)
    }
}

#[derive(Clone)]
pub struct Kpi {
    name: String,
    value: OverEvents,
    by: Option<OverEvents>,
    every: (Reset, Zone),
    /// None before the first event.
    period: Option<Range<i64>>,
    /// The period as the last checkpoint has it.
    saved_period: Option<Range<i64>>,
    /// Each value of `by`, stamped with the time of its latest event.
    groups: Ledger<String, i64, Group>,
    warnings: Throttle,
}

/// The serialised form is part of the checkpoint format.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Group {
    /// The events of this period, and the value after the latest.
    events: KeyState,
    value: Option<f64>,
    cool_downs: CoolDownList,
}

impl Kpi {
    pub(super) fn new(
        name: String,
        (value, by): (OverEvents, Option<OverEvents>),
        every: (Reset, Zone),
        limits: Limits,
    ) -> Self {
        Self {
            name,
            value,
            by,
            every,
            period: None,
            saved_period: None,
            groups: Ledger::new(limits.max_keys, limits.checkpointed),
            warnings: Throttle::default(),
        }
    }

    pub(super) fn count(&mut self, output: &Output) {
        let (Some(period), Some(time)) = (&self.period, output.time) else {
            return;
        };
        // A match that is known late has been counted as an event already.
        if output.violation.is_some() || output.is_delayed() && !self.value.uses_matched {
            return;
        }
        if time < period.start && !output.is_delayed() {
            let (name, time) = (&self.name, format_time(time));
            return self.warnings.warn(format_args!(
                "KPI {name}: an event at {time} is left out, as its period has ended: sort the \
                 events by time, or give --lateness"
            ));
        }
        let by = self.by.as_mut();
        let key = match by.map(|by| by.evaluate(&mut KeyState::default(), output, time)) {
            None => "",
            Some(Value::Text(text)) if text.len() <= LONGEST_KEY => text,
            Some(Value::Number(number)) => &number.to_string(),
            Some(Value::Truth(truth)) => &truth.to_string(),
            Some(Value::Text(_) | Value::Missing) => return,
        };
        let group = self.groups.touch(key, time);
        group.value = as_number(self.value.evaluate(&mut group.events, output, time));
    }

    #[inline]
    pub fn is_due(&self, time: i64) -> bool {
        self.period.as_ref().is_none_or(|period| time >= period.end)
    }

    /// Ends every period before the one that holds `time`.
    pub fn pass_time(
        &mut self,
        time: i64,
        recent_mcc: Option<f64>,
        mut give: impl FnMut(Reading, &mut CoolDownList),
    ) {
        let (reset, zone) = self.every.clone();
        let next = |period: &Range<i64>| Some(period_of(period.end, reset, &zone));
        let most = LONGEST_GAP
            .0
            .min(LONGEST_GAP.1 / self.groups.len().max(1))
            .max(1);
        let periods = std::iter::successors(self.period.clone(), next);
        let mut ended = Vec::from_iter(periods.take_while(|p| p.end <= time).take(most + 2));
        if ended.len() > most + 1 {
            ended.truncate(1);
            let (name, time) = (&self.name, format_time(time));
            (self.warnings).warn(format_args!(
                "KPI {name}: the gap before {time} is over {most} periods, which get no values"
            ));
        }
        for period in ended {
            self.period = Some(period);
            self.end_period(recent_mcc, &mut give);
        }
        self.period = Some(period_of(time, reset, &zone));
    }

    pub fn end_period(
        &mut self,
        recent_mcc: Option<f64>,
        give: &mut impl FnMut(Reading, &mut CoolDownList),
    ) {
        let Some(period) = self.period.take() else {
            return;
        };
        let of_nothing = as_number(self.value.formula.of_nothing());
        let mut keys = Vec::from_iter(self.groups.keys().cloned());
        keys.sort_unstable();
        for key in keys {
            let group = self.groups.touch(&key, i64::MIN);
            let has_events = std::mem::take(&mut group.events).latest().is_some();
            let reading = Reading {
                name: self.name.clone(),
                key,
                time: period.start,
                value: if has_events { group.value } else { of_nothing },
                recent_mcc,
            };
            give(reading, &mut group.cool_downs);
        }
    }

    /// Forgets the one event so far, whose time was wrong.
    pub fn start_over(&mut self) {
        self.period = None;
        self.groups.clear();
    }

    pub(super) fn take_changes(&mut self, store: &mut impl FnMut(&str, Option<Vec<u8>>)) {
        if self.saved_period != self.period {
            self.saved_period.clone_from(&self.period);
            store("period", Some(json!(self.period).to_string().into()));
        }
        self.groups.take_changes("by", store);
    }

    pub(super) fn restore(&mut self, name: &str, record: &[u8]) -> Option<()> {
        let Some(key) = name.strip_prefix("by/") else {
            return serde_json::from_slice(record)
                .ok()
                .map(|period| self.period = period);
        };
        let fits = |group: &Group| self.value.formula.fits(&group.events);
        self.groups.restore(key, record, fits).map(drop)
    }
}

fn as_number(value: Value<&str>) -> Option<f64> {
    match value {
        Value::Number(number) => Some(number),
        _ => None,
    }
}

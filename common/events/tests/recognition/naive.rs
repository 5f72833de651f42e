//! Expressions evaluated by their definition: on all events so far, with no state and no sharing.

use portent_events::Value;

#[derive(Debug, Clone)]
pub struct Row {
    pub key: String,
    /// Seconds since 1970.
    pub time: i64,
    /// The columns x and y (numbers), ok (a truth value), a and b (text).
    pub cells: [Value; 5],
    pub sequence: usize,
    pub is_timer: bool,
}

/// For each column, the seconds until it is known.
pub type Delays = [i64; 5];
pub const NEVER: i64 = i64::MAX;

#[derive(Debug, Clone, Copy)]
pub enum Extent {
    Seconds(i64),
    Events(usize),
    Sequence,
}

pub const COLUMNS: [&str; 5] = ["x", "y", "ok", "a", "b"];

#[derive(Debug, Clone)]
pub enum Expression {
    Literal(Value),
    Column(usize),
    Call(&'static str, Vec<Expression>),
    /// A statistic of the first expression, by the second if there is one.
    Span(&'static str, Extent, Vec<Expression>),
}

impl Expression {
    pub fn source(&self) -> String {
        let (name, operands) = match self {
            Self::Literal(Value::Text(text)) => return format!("'{text}'"),
            Self::Literal(value) => return value.to_string(),
            Self::Column(column) => return COLUMNS[*column].to_owned(),
            Self::Call(name, operands) => (*name, operands),
            Self::Span(name, extent, operands) => {
                let extent = match extent {
                    Extent::Seconds(seconds) => format!(", {seconds}s"),
                    Extent::Events(events) => format!(", {events} events"),
                    Extent::Sequence => String::new(),
                };
                let by = operands.get(1).map(|by| format!(", by = {}", by.source()));
                return format!(
                    "{name}({}{extent}{})",
                    operands[0].source(),
                    by.unwrap_or_default()
                );
            }
        };
        let parts: Vec<String> = operands.iter().map(Self::source).collect();
        match name {
            "negate" => format!("(-({}))", parts[0]),
            "not" => format!("(not {})", parts[0]),
            "in" => format!("({} in ({}))", parts[0], parts[1..].join(", ")),
            "and" | "or" | "+" | "-" | "*" | "/" | "==" | "!=" | "<" | "<=" | ">" | ">=" => {
                format!("({})", parts.join(&format!(" {name} ")))
            }
            _ => format!("{name}({})", parts.join(", ")),
        }
    }

    pub fn holds(&self, rows: &[Row]) -> bool {
        self.at_last(rows) == Value::Truth(true)
    }

    /// The value at the last of `rows`, which are the events of all keys from the start.
    pub fn at_last(&self, rows: &[Row]) -> Value {
        let Some(row) = rows.last() else {
            return Value::Missing;
        };
        let (name, operands) = match self {
            Self::Literal(value) => return value.clone(),
            Self::Column(column) => return row.cells[*column].clone(),
            Self::Span(name, extent, operands) => return span(name, *extent, operands, rows, 0),
            Self::Call(name, operands) => (*name, operands),
        };
        let mut backwards = pasts(rows);
        let since = |past: &[Row]| Value::Number((row.time - past[past.len() - 1].time) as f64);
        let is_present = |value: &Value| *value != Value::Missing;
        let civil = jiff::Timestamp::from_second(row.time).unwrap();
        let civil = jiff::tz::Offset::UTC.to_datetime(civil);
        let value = match (name, &operands[..]) {
            ("prev", [x]) => backwards.nth(1).map(|past| x.at_last(past)),
            ("prev", [x, Self::Literal(Value::Number(n))]) => {
                backwards.nth(*n as usize).map(|past| x.at_last(past))
            }
            ("last", [x]) => backwards.map(|past| x.at_last(past)).find(is_present),
            ("first", [x]) => backwards.rev().map(|past| x.at_last(past)).find(is_present),
            ("elapsed", []) => backwards.nth(1).map(since),
            ("duration", [c]) => backwards.take_while(|past| c.holds(past)).last().map(since),
            ("since", [c]) => backwards.find(|past| c.holds(past)).map(since),
            ("hour", []) => Some(Value::Number(civil.hour().into())),
            ("weekday", []) => Some(Value::Number(civil.weekday().to_monday_one_offset().into())),
            ("timer", []) => Some(Value::Truth(row.is_timer)),
            _ => Some(apply(
                name,
                &Vec::from_iter(operands.iter().map(|x| x.at_last(rows))),
            )),
        };
        value.unwrap_or(Value::Missing)
    }

    pub fn delay(&self, delays: &Delays) -> i64 {
        match self {
            Self::Literal(_) => 0,
            Self::Column(column) => delays[*column],
            Self::Call(_, operands) | Self::Span(.., operands) => {
                operands.iter().map(|x| x.delay(delays)).max().unwrap_or(0)
            }
        }
    }

    /// The value at the sequence's latest event whose delay has passed.
    pub fn as_it_stood(&self, rows: &[Row], delays: &Delays) -> Value {
        known_past(rows, self.delay(delays)).map_or(Value::Missing, |past| self.at_last(past))
    }

    /// The value that the model may see.
    pub fn seen(&self, rows: &[Row], delays: &Delays) -> Value {
        match (self, self.delay(delays)) {
            (_, 0) => self.at_last(rows),
            (Self::Span(name, extent, operands), delay) if delay != NEVER => {
                span(name, *extent, operands, rows, delay)
            }
            (Self::Call(name, operands), _)
                if !["prev", "last", "first", "duration", "since"].contains(name) =>
            {
                apply(
                    name,
                    &Vec::from_iter(operands.iter().map(|x| x.seen(rows, delays))),
                )
            }
            _ => self.as_it_stood(rows, delays),
        }
    }
}

/// The events up to each of the last one's sequence, from that one backwards.
pub fn pasts(rows: &[Row]) -> impl DoubleEndedIterator<Item = &[Row]> {
    let ends = (0..rows.len())
        .rev()
        .filter(|&end| rows[end].sequence == rows[rows.len() - 1].sequence);
    ends.map(|end| &rows[..=end])
}

/// The events up to the sequence's latest that is at least `delay` old.
pub fn known_past(rows: &[Row], delay: i64) -> Option<&[Row]> {
    pasts(rows).find(|past| rows[rows.len() - 1].time - past[past.len() - 1].time >= delay)
}

fn span(name: &str, extent: Extent, operands: &[Expression], rows: &[Row], delay: i64) -> Value {
    let group = operands.get(1).map(|by| (by, by.at_last(rows)));
    let all: Vec<&[Row]> = match group {
        None => pasts(rows).collect(),
        Some((_, Value::Missing)) => return Value::Missing,
        Some((by, group)) => (1..=rows.len())
            .rev()
            .map(|end| &rows[..end])
            .filter(|past| by.at_last(past) == group)
            .collect(),
    };
    let age = |past: &[Row]| rows[rows.len() - 1].time - delay - past[past.len() - 1].time;
    let values: Vec<Value> = (all.into_iter().filter(|past| age(past) >= 0).enumerate())
        .filter(|&(before, past)| match extent {
            Extent::Seconds(seconds) => age(past) < seconds,
            Extent::Events(events) => before < events,
            Extent::Sequence => true,
        })
        .map(|(_, past)| operands[0].at_last(past))
        .filter(|value| *value != Value::Missing)
        .collect();
    let fold = |name| {
        values
            .iter()
            .cloned()
            .reduce(|x, y| apply(name, &[x, y]))
            .unwrap_or(Value::Missing)
    };
    let count = |counts: &dyn Fn(usize) -> bool| {
        Value::Number((0..values.len()).filter(|&index| counts(index)).count() as f64)
    };
    match name {
        "sum" => fold("+"),
        "lowest" => fold("min"),
        "highest" => fold("max"),
        "mean" => apply("/", &[fold("+"), count(&|_| true)]),
        "count" => count(&|index| values[index] == Value::Truth(true)),
        "distinct" => count(&|index| !values[..index].contains(&values[index])),
        _ => panic!("{name} is no statistic"),
    }
}

fn apply(name: &str, values: &[Value]) -> Value {
    use Value::{Missing, Number, Text, Truth};
    match (name, values) {
        ("missing", [x]) => Truth(*x == Missing),
        ("in", [x, all @ ..]) => {
            let equal = |y: &Value| apply("==", &[x.clone(), y.clone()]);
            apply("or", &all.iter().map(equal).collect::<Vec<_>>())
        }
        ("if", [Truth(true), then, ..]) => then.clone(),
        ("if", _) => values.get(2).cloned().unwrap_or(Missing),
        ("coalesce", _) => values
            .iter()
            .find(|x| **x != Missing)
            .cloned()
            .unwrap_or(Missing),
        ("and", _) if values.contains(&Truth(false)) => Truth(false),
        ("or", _) if values.contains(&Truth(true)) => Truth(true),
        _ if values.contains(&Missing) => Missing,
        ("and", _) => Truth(true),
        ("or", _) => Truth(false),
        ("not", [Truth(x)]) => Truth(!x),
        ("==", [x, y]) => Truth(x == y),
        ("!=", [x, y]) => Truth(x != y),
        ("<", [Number(x), Number(y)]) => Truth(x < y),
        ("<=", [Number(x), Number(y)]) => Truth(x <= y),
        (">", [Number(x), Number(y)]) => Truth(x > y),
        (">=", [Number(x), Number(y)]) => Truth(x >= y),
        ("+", [Number(x), Number(y)]) => Number(x + y),
        ("-", [Number(x), Number(y)]) => Number(x - y),
        ("*", [Number(x), Number(y)]) => Number(x * y),
        ("/", [_, Number(0.0)]) => Missing,
        ("/", [Number(x), Number(y)]) => Number(x / y),
        ("lower", [Text(x)]) => Text(x.to_lowercase()),
        ("contains", [Text(x), Text(y)]) => Truth(x.contains(y)),
        ("starts_with", [Text(x), Text(y)]) => Truth(x.starts_with(y)),
        ("negate", [Number(x)]) => Number(-x),
        ("abs", [Number(x)]) => Number(x.abs()),
        ("min", [Number(x), Number(y)]) => Number(x.min(*y)),
        ("max", [Number(x), Number(y)]) => Number(x.max(*y)),
        ("bins", [x, edges @ ..]) => {
            let is_below =
                |edge: &&Value| apply("<=", &[(*edge).clone(), x.clone()]) == Truth(true);
            Number(edges.iter().filter(is_below).count() as f64)
        }
        _ => panic!("{name} of {values:?}"),
    }
}

//! Expressions evaluated by their definition: on a whole sequence, with no state and no sharing.

use portent_events::Value;

#[derive(Debug, Clone)]
pub struct Row {
    pub key: String,
    /// Seconds since 1970.
    pub time: i64,
    /// The columns x and y (numbers), ok (a truth value), a and b (text).
    pub cells: [Value; 5],
}

pub const COLUMNS: [&str; 5] = ["x", "y", "ok", "a", "b"];

#[derive(Debug, Clone)]
pub enum Expression {
    Literal(Value),
    Column(usize),
    Call(&'static str, Vec<Expression>),
}

impl Expression {
    pub fn source(&self) -> String {
        let (name, operands) = match self {
            Self::Literal(Value::Text(text)) => return format!("'{text}'"),
            Self::Literal(value) => return value.to_string(),
            Self::Column(column) => return COLUMNS[*column].to_owned(),
            Self::Call(name, operands) => (*name, operands),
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

    /// The value at the last of `rows`, which are a sequence from its start.
    pub fn at_last(&self, rows: &[Row]) -> Value {
        let Some(row) = rows.last() else {
            return Value::Missing;
        };
        let (name, operands) = match self {
            Self::Literal(value) => return value.clone(),
            Self::Column(column) => return row.cells[*column].clone(),
            Self::Call(name, operands) => (*name, operands),
        };
        let backwards = (1..=rows.len()).rev();
        let since = |earlier: usize| Value::Number((row.time - rows[earlier].time) as f64);
        let civil = jiff::Timestamp::from_second(row.time).unwrap();
        let civil = jiff::tz::Offset::UTC.to_datetime(civil);
        match (name, &operands[..]) {
            ("prev", [x]) => x.at_last(&rows[..rows.len() - 1]),
            ("prev", [x, Self::Literal(Value::Number(n))]) => {
                x.at_last(&rows[..rows.len().saturating_sub(*n as usize)])
            }
            ("last", [x]) => (backwards.map(|end| x.at_last(&rows[..end])))
                .find(|value| *value != Value::Missing)
                .unwrap_or(Value::Missing),
            ("elapsed", []) => rows.len().checked_sub(2).map_or(Value::Missing, since),
            ("duration", [c]) => (backwards.take_while(|&end| c.holds(&rows[..end])))
                .last()
                .map_or(Value::Missing, |end| since(end - 1)),
            ("hour", []) => Value::Number(civil.hour().into()),
            ("weekday", []) => Value::Number(civil.weekday().to_monday_one_offset().into()),
            _ => {
                let values: Vec<Value> = operands.iter().map(|x| x.at_last(rows)).collect();
                apply(name, &values)
            }
        }
    }
}

fn apply(name: &str, values: &[Value]) -> Value {
    use Value::{Missing, Number, Truth};
    match (name, values) {
        ("missing", [x]) => Truth(*x == Missing),
        ("in", [x, all @ ..]) => {
            let equal = |y: &Value| apply("==", &[x.clone(), y.clone()]);
            apply("or", &all.iter().map(equal).collect::<Vec<_>>())
        }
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

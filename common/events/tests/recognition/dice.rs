//! Random values and expressions.

use portent_events::Value;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::naive::{Expression, Extent};

/// Rows fall on a grid, so that equal times and gaps of exactly `max_gap` are common.
pub const TICK: i64 = 1800;

pub struct Dice {
    source: ChaCha8Rng,
    /// Whether to do without the columns y and ok, which may be late.
    avoids_late: bool,
    pub has_timer: bool,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self {
            source: ChaCha8Rng::seed_from_u64(seed),
            avoids_late: false,
            has_timer: false,
        }
    }

    /// Makes something that depends on no late column.
    pub fn at_once<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.avoids_late, true);
        let made = make(self);
        self.avoids_late = before;
        made
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.source.next_u32() as usize % end
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.below(3) == 0).then(|| make(self))
    }

    pub fn ticks(&mut self, most: usize) -> i64 {
        TICK * (1 + self.below(most) as i64)
    }

    pub fn value(&mut self, kind: Kind) -> Value {
        match kind {
            Kind::Number => Value::Number(self.pick(&[-1.0, 0.0, 0.5, 1.0, 2.0, 3.0])),
            Kind::Truth => Value::Truth(self.pick(&[true, false])),
            Kind::Text => Value::Text(
                self.pick(&["p", "Pq", "NA", "a text too long to be its own fingerprint"])
                    .to_owned(),
            ),
        }
    }

    pub fn cell(&mut self, kind: Kind) -> Value {
        match self.below(6) {
            0 => Value::Missing,
            _ => self.value(kind),
        }
    }

    pub fn expression(&mut self, kind: Kind, depth: usize, looks_back: bool) -> Expression {
        use Kind::{Number, Text, Truth};
        let any = self.pick(&[Number, Truth, Text]);
        let (name, operands) = match (kind, self.below(if looks_back { 12 } else { 6 })) {
            _ if depth == 0 => return self.column(kind),
            (_, 6) => (self.pick(&["last", "first"]), vec![kind]),
            (Number, 9..) => return self.span(),
            (Truth, 9) if self.has_timer => ("timer", vec![]),
            (Truth, 10..) => (self.pick(&["<", ">="]), vec![Number; 2]),
            (_, 5) => self.pick(&[
                ("if", vec![Truth, kind]),
                ("if", vec![Truth, kind, kind]),
                ("coalesce", vec![kind; 2]),
            ]),
            (Text, 0) => ("lower", vec![Text]),
            (_, 7) => ("prev", vec![kind]),
            (Number, 8) => self.pick(&[
                ("elapsed", vec![]),
                ("duration", vec![Truth]),
                ("since", vec![Truth]),
            ]),
            (Number, 0 | 1) => (self.pick(&["+", "-", "*", "/"]), vec![Number; 2]),
            (Number, 2) => (self.pick(&["min", "max"]), vec![Number; 2]),
            (Number, 3) => (self.pick(&["abs", "negate", "bins"]), vec![Number]),
            (Number, 4) => (self.pick(&["hour", "weekday"]), vec![]),
            (Truth, 0 | 8) => (self.pick(&["<", "<=", ">", ">="]), vec![Number; 2]),
            (Truth, 1) => (self.pick(&["==", "!="]), vec![any; 2]),
            (Truth, 2) => (self.pick(&["and", "or"]), vec![Truth; 2]),
            (Truth, 3) => ("not", vec![Truth]),
            (Truth, 4) => self.pick(&[
                ("missing", vec![any]),
                ("in", vec![any; 3]),
                ("contains", vec![Text; 2]),
                ("starts_with", vec![Text; 2]),
            ]),
            _ => return self.column(kind),
        };
        let mut operands: Vec<_> = (operands.into_iter().enumerate())
            .map(|(place, kind)| match place > 0 && self.below(3) == 0 {
                true => Expression::Literal(self.value(kind)),
                false => self.expression(kind, depth - 1, looks_back),
            })
            .collect();
        let literal = |number: f64| Expression::Literal(Value::Number(number));
        match name {
            "bins" => operands.extend([0.0, 1.0, 2.5].map(literal)),
            "prev" => operands.extend(self.maybe(|dice| literal(dice.pick(&[1., 2., 3., 6.])))),
            _ => {}
        }
        Expression::Call(name, operands)
    }

    /// Its values are sums of few powers of two, so that the order of adding cannot matter.
    fn span(&mut self) -> Expression {
        let name = self.pick(&["sum", "mean", "lowest", "highest", "count", "distinct"]);
        let kinds = [Kind::Number, Kind::Truth, Kind::Text];
        let kind = match name {
            "count" => Kind::Truth,
            "distinct" => self.pick(&kinds),
            _ => Kind::Number,
        };
        let mut operands = vec![self.column(kind)];
        if self.below(4) == 0 {
            operands = vec![Expression::Call("prev", operands)];
        }
        let extents = [
            Extent::Seconds(self.ticks(20)),
            Extent::Events(1 + self.below(30)),
            Extent::Sequence,
        ];
        let extent = self.pick(&extents);
        if !matches!(extent, Extent::Sequence) {
            let kind = self.pick(&kinds);
            operands.extend(self.maybe(|dice| match dice.below(4) {
                0 => Expression::Literal(Value::Truth(true)),
                _ => dice.at_once(|dice| dice.column(kind)),
            }));
        }
        Expression::Span(name, extent, operands)
    }

    fn column(&mut self, kind: Kind) -> Expression {
        // A column is text unless it is used as something else, so each use states its type.
        match kind {
            Kind::Number => {
                let zero = Expression::Literal(Value::Number(0.0));
                Expression::Call(
                    "+",
                    vec![
                        Expression::Column(self.below(if self.avoids_late { 1 } else { 2 })),
                        zero,
                    ],
                )
            }
            Kind::Truth if self.avoids_late => Expression::Call(
                ">",
                vec![
                    Expression::Column(0),
                    Expression::Literal(Value::Number(0.5)),
                ],
            ),
            Kind::Truth => Expression::Call("not", vec![Expression::Column(2)]),
            Kind::Text => Expression::Column(3 + self.below(2)),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Kind {
    Number,
    Truth,
    Text,
}

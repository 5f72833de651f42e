//! Random experiments on random rows. The dataset and the live stepper must both give what the
//! definitions give when they are followed one after another.

use std::collections::HashMap;
use std::fmt::Write;

use portent_events::{Error, Step, Symbol, Value, format_time};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::naive::{COLUMNS, Expression, Row};
use crate::{Tables, folder_of};

const CASES: u64 = 400;
/// Rows fall on a grid, so that equal times and gaps of exactly `max_gap` are common.
const TICK: i64 = 1800;

struct Dice(ChaCha8Rng);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.0.next_u32() as usize % end
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.below(3) == 0).then(|| make(self))
    }

    fn ticks(&mut self, most: usize) -> i64 {
        TICK * (1 + self.below(most) as i64)
    }

    fn value(&mut self, kind: Kind) -> Value {
        match kind {
            Kind::Number => Value::Number(self.pick(&[-1.0, 0.0, 0.5, 1.0, 2.0, 3.0])),
            Kind::Truth => Value::Truth(self.pick(&[true, false])),
            Kind::Text => Value::Text(self.pick(&["p", "q", "NA"]).to_owned()),
        }
    }

    fn cell(&mut self, kind: Kind) -> Value {
        match self.below(6) {
            0 => Value::Missing,
            _ => self.value(kind),
        }
    }

    fn expression(&mut self, kind: Kind, depth: usize, looks_back: bool) -> Expression {
        use Kind::{Number, Text, Truth};
        let any = self.pick(&[Number, Truth, Text]);
        let (name, operands) = match (kind, self.below(if looks_back { 9 } else { 6 })) {
            _ if depth == 0 => return self.column(kind),
            (_, 6) => ("last", vec![kind]),
            (_, 7) => ("prev", vec![kind]),
            (Number, 8) => self.pick(&[("elapsed", vec![]), ("duration", vec![Truth])]),
            (Number, 0 | 1) => (self.pick(&["+", "-", "*", "/"]), vec![Number; 2]),
            (Number, 2) => (self.pick(&["min", "max"]), vec![Number; 2]),
            (Number, 3) => (self.pick(&["abs", "negate", "bins"]), vec![Number]),
            (Number, 4) => (self.pick(&["hour", "weekday"]), vec![]),
            (Truth, 0 | 8) => (self.pick(&["<", "<=", ">", ">="]), vec![Number; 2]),
            (Truth, 1) => (self.pick(&["==", "!="]), vec![any; 2]),
            (Truth, 2) => (self.pick(&["and", "or"]), vec![Truth; 2]),
            (Truth, 3) => ("not", vec![Truth]),
            (Truth, 4) => self.pick(&[("missing", vec![any]), ("in", vec![any; 3])]),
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

    fn column(&mut self, kind: Kind) -> Expression {
        // A column is text unless it is used as something else, so each use states its type.
        match kind {
            Kind::Number => {
                let zero = Expression::Literal(Value::Number(0.0));
                Expression::Call("+", vec![Expression::Column(self.below(2)), zero])
            }
            Kind::Truth => Expression::Call("not", vec![Expression::Column(2)]),
            Kind::Text => Expression::Column(3 + self.below(2)),
        }
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Number,
    Truth,
    Text,
}

/// An experiment whose pattern is `[condition]{2}`, and its rows. Times are in seconds.
struct Case {
    rows: Vec<Row>,
    filter: Option<Expression>,
    from: Option<i64>,
    until: Option<i64>,
    every: Option<i64>,
    max_gap: Option<i64>,
    reset: Option<i64>,
    window: Option<i64>,
    after_match: &'static str,
    condition: Expression,
    features: Vec<Expression>,
}

#[derive(Debug, Clone, PartialEq)]
struct Expected {
    time: i64,
    key: String,
    sequence: usize,
    symbol: Symbol,
    is_match: bool,
}

impl Case {
    fn new(dice: &mut Dice) -> Self {
        use Kind::{Number, Text, Truth};
        // Around the start of 1970, where rounding towards zero would cut intervals wrongly.
        let row = |dice: &mut Dice| Row {
            key: dice.pick(&["7", "007", "k"]).to_owned(),
            time: dice.ticks(60) - 30 * TICK,
            cells: [Number, Number, Truth, Text, Text].map(|kind| dice.cell(kind)),
        };
        let looks_back = dice.below(4) > 0;
        let expression = |dice: &mut Dice, kind| {
            let depth = dice.below(4);
            dice.expression(kind, depth, looks_back)
        };
        Self {
            rows: (0..20 + dice.below(150)).map(|_| row(dice)).collect(),
            filter: dice.maybe(|dice| dice.expression(Truth, 2, false)),
            from: dice.maybe(|dice| -dice.ticks(30)),
            until: dice.maybe(|dice| dice.ticks(30)),
            every: dice.maybe(|dice| dice.ticks(4)),
            max_gap: dice.maybe(|dice| dice.ticks(6)),
            reset: dice.maybe(|dice| dice.ticks(20)),
            window: dice.maybe(|dice| dice.ticks(4)),
            after_match: dice.pick(&["restart", "continue", "stop"]),
            condition: expression(dice, Truth),
            features: [Number, Number, Truth, Text]
                .map(|kind| expression(dice, kind))
                .to_vec(),
        }
    }

    fn experiment(&self) -> String {
        let line = |name: &str, value: Option<String>| {
            value.map_or(String::new(), |value| format!("{name} = \"{value}\"\n"))
        };
        let duration = |name, seconds: Option<i64>| line(name, seconds.map(|s| format!("{s}s")));
        let features: Vec<String> = self.features.iter().map(Expression::source).collect();
        [
            "[data]\npath = '*.csv'\nkey = 'key'\ntime = 't'\n".to_owned(),
            line("filter", self.filter.as_ref().map(Expression::source)),
            line("from", self.from.map(rfc_3339)),
            line("until", self.until.map(rfc_3339)),
            duration("every", self.every),
            duration("max_gap", self.max_gap),
            duration("reset", self.reset),
            format!("[pattern]\nhorizon = 1\nfeatures = {features:?}\n"),
            line("match", Some(format!("[{}]{{2}}", self.condition.source()))),
            line("after_match", Some(self.after_match.to_owned())),
            duration("window", self.window),
        ]
        .concat()
    }

    fn sorted(&self) -> Vec<Row> {
        let mut rows = self.rows.clone();
        rows.sort_by_key(|row| row.time);
        rows
    }

    fn expected(&self) -> Vec<Expected> {
        let mut rows = self.sorted();
        rows.retain(|row| {
            let alone = std::slice::from_ref(row);
            (self.filter.as_ref()).is_none_or(|filter| filter.holds(alone))
                && self.from.is_none_or(|from| row.time >= from)
                && self.until.is_none_or(|until| row.time < until)
        });
        if let Some(every) = self.every {
            let mut seen = std::collections::HashSet::new();
            rows.retain(|row| seen.insert((row.key.clone(), row.time.div_euclid(every))));
        }

        let mut sequences: Vec<(Vec<Row>, Vec<bool>)> = Vec::new();
        let mut open: HashMap<String, usize> = HashMap::new();
        let mut events = Vec::new();
        for row in rows {
            let goes_on = open.get(&row.key).is_some_and(|&sequence| {
                let before = sequences[sequence].0.last().unwrap().time;
                self.max_gap.is_none_or(|gap| row.time - before <= gap)
                    && (self.reset).is_none_or(|r| row.time.div_euclid(r) == before.div_euclid(r))
            });
            if !goes_on {
                open.insert(row.key.clone(), sequences.len());
                sequences.push(Default::default());
            }
            let sequence = open[&row.key];
            let (so_far, matches) = &mut sequences[sequence];
            so_far.push(row.clone());
            if self.after_match == "stop" && matches.contains(&true) {
                continue;
            }
            let before = &so_far[..so_far.len() - 1];
            let is_match = self.condition.holds(so_far)
                && self.condition.holds(before)
                && (self.window).is_none_or(|w| row.time - before.last().unwrap().time <= w)
                && (self.after_match == "continue" || matches.last() != Some(&true));
            matches.push(is_match);
            events.push(Expected {
                time: row.time * 1_000_000,
                key: row.key,
                sequence,
                symbol: Symbol {
                    conditions: self.condition.holds(so_far).into(),
                    features: self.features.iter().map(|f| f.at_last(so_far)).collect(),
                },
                is_match,
            });
        }
        events
    }
}

fn rfc_3339(seconds: i64) -> String {
    format_time(seconds * 1_000_000)
}

fn csv(rows: &[Row]) -> String {
    let mut text = format!("key,t,{}\n", COLUMNS.join(","));
    for row in rows {
        write!(text, "{},{}", row.key, rfc_3339(row.time)).unwrap();
        for cell in &row.cells {
            match cell {
                Value::Missing => text.push(','),
                _ => write!(text, ",{cell}").unwrap(),
            }
        }
        text.push('\n');
    }
    text
}

fn in_order_of_appearance<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

/// Whether the case could be judged.
fn judge(case: &Case) -> bool {
    let experiment = case.experiment();
    let tables = Tables::parse(&experiment);
    let expected = case.expected();
    let files: Vec<String> = case.rows.chunks(25).map(csv).collect();
    let dataset = match tables.dataset(folder_of(&files).path()) {
        Ok(dataset) => dataset,
        Err(error) => {
            let never_holds = matches!(&error, Error::Setting(p) if p.setting == ["pattern", "match"])
                && expected.iter().all(|event| event.symbol.conditions == 0);
            assert!(never_holds || expected.is_empty(), "{error}\n{experiment}");
            return false;
        }
    };

    let found = dataset.events.iter().map(|event| Expected {
        time: event.time,
        key: dataset.key_of(event).to_owned(),
        sequence: event.sequence as usize,
        symbol: dataset.symbols[usize::from(event.symbol)].clone(),
        is_match: event.is_match,
    });
    assert_eq!(found.collect::<Vec<_>>(), expected, "{experiment}");
    let symbols = in_order_of_appearance(expected.iter().map(|event| event.symbol.clone()));
    assert_eq!(dataset.symbols, symbols, "{experiment}");
    let keys: Vec<&str> = (0..dataset.keys() as u32).map(|k| dataset.key(k)).collect();
    assert_eq!(
        keys,
        in_order_of_appearance(expected.iter().map(|e| &*e.key))
    );
    let dropped = dataset.dropped;
    let dropped = dropped.outside_period + dropped.filtered + dropped.thinned + dropped.stopped;
    assert_eq!(dropped as usize + expected.len(), case.rows.len());

    let steps = tables.steps(folder_of(&[csv(&case.sorted())]).path(), &symbols);
    let live = steps.into_iter().filter_map(|step| match step {
        Step::Event(event) => Some((event.symbol, event.is_match, event.starts_sequence)),
        _ => None,
    });
    let mut sequences = 0;
    let offline = dataset.events.iter().map(|event| {
        let starts = event.sequence == sequences;
        sequences += u32::from(starts);
        (Some(event.symbol), event.is_match, starts)
    });
    assert!(live.eq(offline), "{experiment}");
    true
}

#[test]
fn datasets_and_live_streams_agree_with_the_definitions() {
    let case = |seed| Case::new(&mut Dice(ChaCha8Rng::seed_from_u64(seed)));
    let judged = (0..CASES).filter(|&seed| judge(&case(seed))).count() as u64;
    assert!(judged > CASES * 3 / 4, "only {judged} cases had events");
}

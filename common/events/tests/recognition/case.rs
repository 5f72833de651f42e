//! A random experiment with its rows, and the events that the definitions give for it when they are
//! followed one after another.

use std::collections::HashSet;
use std::fmt::Write;

use portent_events::{Symbol, Value, format_time};

use crate::dice::{Dice, Kind, TICK};
use crate::naive::{COLUMNS, Delays, Expression, NEVER, Row, known_past, pasts};

const LATE: [usize; 2] = [1, 2];

/// The pattern is `[condition]{2}`. Times are in seconds.
pub struct Case {
    pub rows: Vec<Row>,
    filter: Option<Expression>,
    from: Option<i64>,
    until: Option<i64>,
    every: Option<i64>,
    max_gap: Option<i64>,
    reset: Option<i64>,
    window: Option<i64>,
    ends: Option<Expression>,
    timer: Option<(i64, Expression)>,
    is_unique: bool,
    has_order: bool,
    newest_first: bool,
    delays: Delays,
    after_match: &'static str,
    condition: Expression,
    features: Vec<Expression>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Expected {
    pub time: i64,
    pub key: String,
    pub sequence: usize,
    pub symbol: Symbol,
    pub is_match: bool,
    pub learns_of_match: bool,
}

/// The events so far, with those that "stop" drops.
#[derive(Default)]
struct History {
    rows: Vec<Row>,
    matches: Vec<bool>,
    events: Vec<Expected>,
}

impl Case {
    pub fn new(dice: &mut Dice) -> Self {
        use Kind::{Number, Text, Truth};
        // Around the start of 1970, where rounding towards zero would cut intervals wrongly.
        let row = |dice: &mut Dice| Row {
            key: dice.pick(&["7", "007", "k"]).to_owned(),
            time: dice.ticks(60) - 30 * TICK,
            cells: [Number, Number, Truth, Text, Text].map(|kind| dice.cell(kind)),
            sequence: 0,
            is_timer: false,
        };
        let looks_back = dice.below(4) > 0;
        let expression = |dice: &mut Dice, kind| {
            let depth = dice.below(4);
            dice.expression(kind, depth, looks_back)
        };
        let at_once = |dice: &mut Dice, looks_back| {
            dice.at_once(|dice| dice.expression(Truth, 2, looks_back))
        };
        let mut delays = [0; 5];
        if looks_back && dice.below(2) == 0 {
            delays[LATE[0]] = dice.ticks(8);
            delays[LATE[1]] = dice.pick(&[delays[LATE[0]], 3 * TICK, 3 * TICK, NEVER]);
        }
        let timer = dice
            .maybe(|dice| (dice.ticks(3), at_once(dice, true)))
            .filter(|_| looks_back);
        dice.has_timer = timer.is_some();
        let least = timer.as_ref().map_or(0, |(after, _)| *after);
        let ordering = dice.below(8);
        let mut case = Self {
            rows: (0..20 + dice.below(130)).map(|_| row(dice)).collect(),
            filter: dice.maybe(|dice| at_once(dice, false)),
            from: dice.maybe(|dice| -dice.ticks(30)),
            until: dice.maybe(|dice| dice.ticks(30)),
            every: dice.maybe(|dice| dice.ticks(4)),
            max_gap: dice.maybe(|dice| dice.ticks(6).max(least)),
            reset: dice.maybe(|dice| dice.ticks(20) + least),
            window: dice.maybe(|dice| dice.ticks(4)),
            ends: dice
                .maybe(|dice| at_once(dice, true))
                .filter(|_| looks_back),
            timer,
            is_unique: ordering == 0,
            has_order: matches!(ordering, 1 | 2),
            newest_first: matches!(ordering, 2 | 3),
            delays,
            after_match: dice.pick(&["restart", "continue", "stop"]),
            condition: expression(dice, Truth),
            features: [Number, Number, Truth, Text]
                .map(|kind| expression(dice, kind))
                .to_vec(),
        };
        if case.match_delay() > 0 && case.after_match == "stop" {
            case.after_match = "restart";
        }
        if case.is_late() && !case.has_order && !case.newest_first && !delays.contains(&NEVER) {
            case.rows = case
                .rows
                .iter()
                .flat_map(|row| split(row, dice.below(3) == 0))
                .collect();
        }
        case
    }

    fn is_late(&self) -> bool {
        self.delays != [0; 5]
    }

    pub fn match_delay(&self) -> i64 {
        self.condition.delay(&self.delays)
    }

    pub fn experiment(&self) -> String {
        let line = |name: &str, value: Option<String>| {
            value.map_or(String::new(), |value| format!("{name} = \"{value}\"\n"))
        };
        let duration = |name, seconds: Option<i64>| line(name, seconds.map(|s| format!("{s}s")));
        let late = LATE.map(|column| match self.delays[column] {
            NEVER => line(&format!("late.{}", COLUMNS[column]), Some("never".into())),
            0 => String::new(),
            delay => line(
                &format!("late.{}", COLUMNS[column]),
                Some(format!("{delay}s")),
            ),
        });
        let features: Vec<String> = self.features.iter().map(Expression::source).collect();
        [
            "[data]\npath = '*.csv'\nkey = 'key'\ntime = 't'\n".to_owned(),
            line("filter", self.filter.as_ref().map(Expression::source)),
            line("from", self.from.map(rfc_3339)),
            line("until", self.until.map(rfc_3339)),
            duration("every", self.every),
            duration("max_gap", self.max_gap),
            duration("reset", self.reset),
            line("ends", self.ends.as_ref().map(Expression::source)),
            line("order", self.has_order.then(|| "x".into())),
            format!("newest_first = {}\n", self.newest_first),
            format!(
                "unique = {:?}\n",
                &["t", "a"][..2 * usize::from(self.is_unique)]
            ),
            late.concat(),
            format!("[pattern]\nhorizon = 1\nfeatures = {features:?}\n"),
            line("match", Some(format!("[{}]{{2}}", self.condition.source()))),
            line("after_match", Some(self.after_match.to_owned())),
            duration("window", self.window),
            self.timer.as_ref().map_or(String::new(), |(after, when)| {
                format!(
                    "[timer]\nafter = '{after}s'\nwhen = \"{}\"\n",
                    when.source()
                )
            }),
            // A record of late values is known by its lack of the others, so all must be in use.
            match self.is_late() || self.is_unique {
                true => "[inputs]\nlisted = ['x + 0', 'y + 0', 'not ok', 'a', 'b']\n".to_owned(),
                false => String::new(),
            },
        ]
        .concat()
    }

    /// The rows as a live stream would bring them.
    pub fn sorted(&self) -> Vec<Row> {
        let mut rows = self.rows.clone();
        if self.newest_first {
            rows.reverse();
        }
        let order = |row: &Row| match row.cells[0] {
            Value::Number(x) if self.has_order => (2.0 * x) as i64,
            _ => i64::MAX,
        };
        rows.sort_by_key(|row| (row.time, order(row)));
        rows
    }

    /// The rows that are real events, or would be but for "stop".
    fn kept(&self) -> Vec<Row> {
        let (mut kept, mut values) = (Vec::<Row>::new(), HashSet::new());
        for row in self.sorted() {
            let has = |row: &Row, column: usize| row.cells[column] != Value::Missing;
            let brought = Vec::from_iter(LATE.into_iter().filter(|&column| has(&row, column)));
            let is_record = self.is_late()
                && !brought.is_empty()
                && ![0, 3, 4].iter().any(|&column| has(&row, column));
            let lacks = |event: &&mut Row| {
                (&event.key, event.time) == (&row.key, row.time)
                    && !brought.iter().any(|&column| has(event, column))
            };
            if is_record && let Some(event) = kept.iter_mut().find(lacks) {
                brought
                    .iter()
                    .for_each(|&column| event.cells[column] = row.cells[column].clone());
            } else if (self.filter.as_ref())
                .is_none_or(|filter| filter.holds(std::slice::from_ref(&row)))
                && self.from.is_none_or(|from| row.time >= from)
                && self.until.is_none_or(|until| row.time < until)
                && (!self.is_unique
                    || !has(&row, 3)
                    || values.insert((row.time, row.cells[3].to_string())))
            {
                kept.push(row);
            }
        }
        if let Some(every) = self.every {
            let mut seen = HashSet::new();
            kept.retain(|row| seen.insert((row.key.clone(), row.time.div_euclid(every))));
        }
        kept
    }

    /// The events, and the time of the last row that moved the stream's time.
    pub fn expected(&self) -> (Vec<Expected>, i64) {
        let mut history = History::default();
        // In the order in which they were set.
        let mut timers: Vec<Row> = Vec::new();
        let mut sequences = 0..;
        for mut row in self.kept() {
            for timer in timers.extract_if(.., |timer| timer.time < row.time) {
                if self.open_sequence(&history, &timer) == Some(timer.sequence) {
                    self.add(&mut history, timer);
                }
            }
            row.sequence = self
                .open_sequence(&history, &row)
                .or_else(|| sequences.next())
                .unwrap();
            self.add(&mut history, row.clone());
            if let Some((after, when)) = &self.timer
                && when.holds(&history.rows)
            {
                timers.retain(|timer| timer.key != row.key);
                let cells = [const { Value::Missing }; 5];
                timers.push(Row {
                    time: row.time + after,
                    cells,
                    is_timer: true,
                    ..row
                });
            }
        }
        (
            history.events,
            history.rows.last().map_or(0, |row| row.time),
        )
    }

    /// The sequence of the row's key, unless it is over by the row's time.
    fn open_sequence(&self, history: &History, row: &Row) -> Option<usize> {
        let latest = history
            .rows
            .iter()
            .rposition(|other| other.key == row.key)?;
        let so_far = &history.rows[..=latest];
        let real = so_far
            .iter()
            .rfind(|other| other.key == row.key && !other.is_timer)?;
        let goes_on = self.max_gap.is_none_or(|gap| row.time - real.time <= gap)
            && (self.reset).is_none_or(|r| row.time.div_euclid(r) == real.time.div_euclid(r))
            && !self.ends.as_ref().is_some_and(|ends| ends.holds(so_far))
            && !(row.is_timer && self.has_stopped(history, so_far));
        goes_on.then_some(real.sequence)
    }

    fn has_stopped(&self, history: &History, so_far: &[Row]) -> bool {
        let matched = |past: &[Row]| history.matches.get(past.len() - 1) == Some(&true);
        self.after_match == "stop" && pasts(so_far).any(matched)
    }

    fn add(&self, history: &mut History, row: Row) {
        history.rows.push(row.clone());
        let so_far = &history.rows[..];
        if self.has_stopped(history, so_far) {
            return history.matches.push(false);
        }
        let before = pasts(so_far).nth(1);
        let is_match = before.is_some_and(|before| {
            self.condition.holds(so_far)
                && self.condition.holds(before)
                && (self.window).is_none_or(|w| row.time - before[before.len() - 1].time <= w)
                && (self.after_match == "continue" || !history.matches[before.len() - 1])
        });
        history.matches.push(is_match);
        let known_matches = |rows: Option<&[Row]>| {
            let known = rows.and_then(|rows| known_past(rows, self.match_delay()));
            known
                .into_iter()
                .flat_map(pasts)
                .filter(|past| history.matches[past.len() - 1])
                .count()
        };
        history.events.push(Expected {
            time: row.time * 1_000_000,
            key: row.key,
            sequence: row.sequence,
            symbol: Symbol {
                conditions: (self.condition.as_it_stood(so_far, &self.delays)
                    == Value::Truth(true))
                .into(),
                features: self
                    .features
                    .iter()
                    .map(|f| f.seen(so_far, &self.delays))
                    .collect(),
            },
            is_match,
            learns_of_match: known_matches(Some(so_far)) > known_matches(before),
        });
    }
}

/// The row, or else the row without its late values and a record that brings them.
fn split(row: &Row, is_split: bool) -> Vec<Row> {
    let keeping = |late: bool| {
        let mut part = row.clone();
        (0..5)
            .filter(|column| LATE.contains(column) != late)
            .for_each(|column| part.cells[column] = Value::Missing);
        part
    };
    if is_split {
        vec![keeping(false), keeping(true)]
    } else {
        vec![row.clone()]
    }
}

fn rfc_3339(seconds: i64) -> String {
    format_time(seconds * 1_000_000)
}

pub fn csv(rows: &[Row]) -> String {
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

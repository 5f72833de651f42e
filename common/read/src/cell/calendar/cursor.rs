//! Reads the parts of a written time, one after another.

use jiff::civil::{Date, ISOWeekDate, Weekday};

use super::names::{MONTHS, WEEKDAYS, begins_one_of};
use super::{WallTime, ZoneLabel, century, date, is_recent, midnight, time_of_day};
use crate::TimeFormat;

/// The text that is left.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    /// Moves on only if `part` succeeds.
    pub fn attempt<T>(&mut self, part: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        part(&mut ahead).inspect(|_| *self = ahead)
    }

    pub fn take(&mut self, word: &str) -> bool {
        let start = self.0.get(..word.len());
        let found = start.is_some_and(|start| start.eq_ignore_ascii_case(word));
        if found {
            self.0 = &self.0[word.len()..];
        }
        found
    }

    pub fn take_any(&mut self, words: &[&str]) -> bool {
        words.iter().any(|word| self.take(word))
    }

    fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'a str {
        let length = self.0.find(|c| !fits(c)).unwrap_or(self.0.len());
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    fn spaces(&mut self) -> &mut Self {
        self.take_while(char::is_whitespace);
        self
    }

    /// Passes over what stands between the parts of a date.
    pub fn separator(&mut self) -> &mut Self {
        self.take_any(&["-", "/", ".", ",", "年", "月", " of ", " de "]);
        self.spaces()
    }

    /// A whole number, and how many digits it has.
    pub fn digits(&mut self) -> Option<(i64, usize)> {
        let count = self.0.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.0.split_at(count);
        self.0 = rest;
        let add = |value, digit| value * 10 + i64::from(digit - b'0');
        (1..=18)
            .contains(&count)
            .then(|| (digits.bytes().fold(0, add), count))
    }

    /// A whole number of one or two digits.
    pub fn two_digits(&mut self) -> Option<i64> {
        let (value, count) = self.digits()?;
        (count <= 2).then_some(value)
    }

    pub fn day(&mut self) -> Option<i64> {
        let day = self.two_digits()?;
        self.take_any(&["st", "nd", "rd", "th", "er", "日"]);
        Some(day)
    }

    /// Reads a separator and a year. In `Mar 13 10:15`, which has no year, the hour must not pass for one.
    fn year_digits(&mut self) -> Option<(i64, usize)> {
        let before = self.0;
        let gap = &before[..before.len() - self.separator().0.len()];
        let digits = self.digits()?;
        let is_hour = digits.1 == 2 && gap.ends_with(' ') && self.0.starts_with([':', '.', 'h']);
        (!is_hour).then_some(digits)
    }

    pub fn year(&mut self) -> Option<i64> {
        match self.year_digits()? {
            (year, 4) => Some(year),
            (year, 2) => Some(century(year)),
            _ => None,
        }
    }

    fn word(&mut self) -> Option<String> {
        if self.0.as_bytes().first()?.is_ascii_digit() {
            return None;
        }
        let word = self.take_while(char::is_alphabetic);
        (word.chars().count() >= 3).then(|| word.to_lowercase())
    }

    pub fn weekday(&mut self) -> Option<()> {
        let word = self.word()?;
        self.separator();
        begins_one_of(&word, WEEKDAYS).then_some(())
    }

    pub fn month(&mut self) -> Option<i64> {
        let word = self.word()?;
        let mut months = (1..)
            .zip(MONTHS)
            .filter(|(_, names)| begins_one_of(&word, names));
        let (month, _) = months.next().filter(|_| months.next().is_none())?;
        self.take(".");
        Some(month)
    }

    /// A date that starts with a digit.
    pub fn date(&mut self, order: &TimeFormat) -> Option<Date> {
        let start = *self;
        let (first, count) = self.digits()?;
        let (first, second, (third, year_digits)) = match count {
            4 => return self.separator().rest_of_year(first),
            1 | 2 => {
                *self = start;
                self.day()?;
                if let Some(month) = self.separator().attempt(Cursor::month) {
                    return date(self.year()?, month, first);
                }
                (first, self.two_digits()?, self.year_digits()?)
            }
            6 => (first / 10_000, first / 100 % 100, (first % 100, 2)),
            7 | 8 if is_recent(first % 10_000) => {
                (first / 1_000_000, first / 10_000 % 100, (first % 10_000, 4))
            }
            _ => return None,
        };
        let year = match year_digits {
            4 => third,
            2 => century(third),
            _ => return None,
        };
        // Nobody starts with a year of one digit, or with a short one before dots.
        let may_start_with_year =
            year_digits == 2 && count > 1 && !start.0[count..].starts_with('.');
        match order {
            TimeFormat::DayFirst => date(year, second, first),
            TimeFormat::MonthFirst => date(year, first, second),
            TimeFormat::YearFirst if may_start_with_year => date(century(first), second, third),
            _ if first == second && count <= 2 && !may_start_with_year => date(year, first, first),
            _ => None,
        }
    }

    /// Reads what follows a year: month and day, ISO week and weekday, or day of the year.
    fn rest_of_year(&mut self, year: i64) -> Option<Date> {
        if self.take("W") {
            let week = self.two_digits()? as i8;
            let weekday =
                Weekday::from_monday_one_offset(self.separator().two_digits()? as i8).ok()?;
            return Some(ISOWeekDate::new(year as i16, week, weekday).ok()?.date());
        }
        if let Some((day, _)) = self.attempt(|cursor| cursor.digits().filter(|day| day.1 == 3)) {
            let new_year = date(year, 1, 1)?;
            return new_year.with().day_of_year(day as i16).build().ok();
        }
        let month = self.attempt(Cursor::month).or_else(|| self.two_digits())?;
        let day = self.separator().day()?;
        // Hungarian and Korean dates end in a point.
        self.attempt(|cursor| {
            (cursor.take(".") && !cursor.0.starts_with(|c| c != ' ')).then_some(())
        });
        date(year, month, day)
    }

    /// Reads `20240301`, with as much of the time as follows without a break.
    pub fn compact(&mut self) -> Option<(Date, Option<i64>)> {
        let (digits, count) = self.digits()?;
        let milliseconds = match count {
            8 | 10 | 12 | 14 | 17 => digits * 10_i64.pow(17 - count as u32),
            _ => return None,
        };
        let field = |place: u32| milliseconds / 10_i64.pow(place) % 100;
        let year = milliseconds / 10_i64.pow(13);
        let time = time_of_day(field(7), field(5), field(3))? + milliseconds % 1000 * 1000;
        let fraction = if count == 14 {
            self.attempt(Cursor::fraction)
        } else {
            None
        };
        // A column of whole numbers with a hole in it is saved as 20240301.0.
        self.take(".0");
        let date = date(year, field(11), field(9)).filter(|_| is_recent(year))?;
        Some((date, (count > 8).then_some(time + fraction.unwrap_or(0))))
    }

    /// Databases give a column of dates a midnight, even if the clock has a column of its own.
    pub fn redundant_midnight(&mut self) -> Option<()> {
        let is_midnight = self.before_clock()?.clock(false)? == 0;
        let mut rest = *self;
        rest.before_clock()?.clock(false).filter(|_| is_midnight)?;
        Some(())
    }

    pub fn before_clock(&mut self) -> Option<&mut Self> {
        let before = self.0.len();
        self.take_any(&["T", ":", "_", ","]);
        self.spaces().take_any(&["at ", "- "]);
        (self.spaces().0.len() < before).then_some(self)
    }

    /// The time of day, in microseconds.
    pub fn clock(&mut self, is_joined: bool) -> Option<i64> {
        let (first, count) = self.digits()?;
        // Minutes and seconds have the same separator, so 15:04.5 is not five seconds past.
        let separator = if self.0.starts_with(['.', 'h']) {
            &self.0[..1]
        } else {
            ":"
        };
        let mut field = || {
            self.attempt(|cursor| {
                let is_set_off = cursor.take(separator) || (is_joined && cursor.take(" "));
                cursor.two_digits().filter(|_| is_set_off)
            })
        };
        let (mut hour, minute, second) = match count {
            1 | 2 => (first, field(), field()),
            4 => (first / 100, Some(first % 100), None),
            6 => (first / 10_000, Some(first / 100 % 100), Some(first % 100)),
            _ => return None,
        };
        let fraction = second
            .and_then(|_| self.attempt(Cursor::fraction))
            .unwrap_or(0);
        match self.attempt(Cursor::is_afternoon) {
            Some(_) if hour > 12 => return None,
            Some(is_afternoon) => hour = hour % 12 + if is_afternoon { 12 } else { 0 },
            // An hour alone is more often a line that was cut short.
            None if minute.is_none() && !is_joined => return None,
            None => {}
        }
        Some(time_of_day(hour, minute.unwrap_or(0), second.unwrap_or(0))? + fraction)
    }

    fn fraction(&mut self) -> Option<i64> {
        let has_colon = self.0.starts_with(':');
        self.take_any(&[".", ",", ":"]).then_some(())?;
        let digits = self.take_while(|c| c.is_ascii_digit());
        // SQL Server puts milliseconds after a colon. Two digits there count a video's frames.
        if has_colon && digits.len() != 3 {
            return None;
        }
        let padded = digits.bytes().chain([b'0'; 6]).take(6);
        (!digits.is_empty())
            .then(|| padded.fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')))
    }

    fn is_afternoon(&mut self) -> Option<bool> {
        if self.spaces().take_any(&["pm", "p.m.", "p. m."]) {
            return Some(true);
        }
        self.take_any(&["am", "a.m.", "a. m."])
            .then_some(false)
            .filter(|_| !self.0.starts_with('e'))
    }

    pub fn clock_then_year(&mut self, month: i64, day: i64) -> Option<WallTime<'a>> {
        self.0.contains(':').then_some(())?;
        let time = self.spaces().clock(false)?;
        let zone = self.attempt(Cursor::zone);
        let date = date(self.spaces().year()?, month, day)?;
        self.0.is_empty().then(|| WallTime {
            wall: midnight(date) + time,
            zone,
        })
    }

    pub fn zone(&mut self) -> Option<ZoneLabel<'a>> {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "/_+-".contains(c);
        let Some(seconds) = self.spaces().attempt(Cursor::offset) else {
            let is_bracketed = self.take("[");
            let name = self.take_while(is_in_name);
            let is_name = name.starts_with(char::is_alphabetic) && self.take("]") == is_bracketed;
            return is_name.then_some(ZoneLabel::Name(name));
        };
        // A name after the offset only repeats it: [Europe/Paris], (Central European Time), CET.
        self.attempt(|cursor| {
            let rest = cursor.spaces().take_while(|_| true);
            let is_enclosed = rest.starts_with(['[', '(']) && rest.ends_with([']', ')']);
            (is_enclosed || rest.bytes().all(|byte| byte.is_ascii_uppercase())).then_some(())
        });
        Some(ZoneLabel::Offset { seconds })
    }

    pub fn offset(&mut self) -> Option<i64> {
        let is_named = self.take_any(&["UTC", "GMT", "Z"]);
        let sign = if self.take("+") {
            1
        } else if self.take_any(&["-", "\u{2212}"]) {
            -1
        } else {
            return (is_named && !self.0.starts_with(char::is_alphabetic)).then_some(0);
        };
        let (hours, minutes) = match self.digits()? {
            (both, 4) => (both / 100, both % 100),
            (hours, 1 | 2) if self.take(":") => (hours, self.digits().filter(|d| d.1 == 2)?.0),
            (hours, 2) => (hours, 0),
            (hours, 1) if is_named => (hours, 0),
            _ => return None,
        };
        (hours <= 18 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60))
    }
}

//! Dates and clock times as people write them, from `2024-03-01T12:00Z` to
//! `Friday, March 1st, 2024 at 3:05 pm`. The caller says in which order bare numbers come.

use jiff::civil::{Date, ISOWeekDate, Weekday};

use crate::read::TimeFormat;

pub(super) const SECOND: i64 = 1_000_000;
pub(super) const DAY: i64 = 86_400 * SECOND;

/// In English, German, French, Spanish, Italian, Portuguese and Dutch. Three letters or more name
/// a month, if they begin no other's name.
const MONTHS: [&[&str]; 12] = [
    &[
        "january", "januari", "jänner", "janvier", "enero", "gennaio", "janeiro",
    ],
    &[
        "february",
        "februari",
        "février",
        "febrero",
        "febbraio",
        "fevereiro",
    ],
    &[
        "march", "märz", "mrz", "mars", "marzo", "março", "maart", "mrt",
    ],
    &["april", "avril", "abril", "aprile"],
    &["may", "maio", "mayo", "maggio", "mei"],
    &["june", "junio", "juin", "giugno", "junho"],
    &["july", "julio", "juillet", "luglio", "julho"],
    &["augustus", "août", "agosto"],
    &[
        "september",
        "septembre",
        "septiembre",
        "settembre",
        "setembro",
    ],
    &[
        "october", "oktober", "octobre", "octubre", "ottobre", "outubro",
    ],
    &["november", "novembre", "noviembre", "novembro"],
    &[
        "december",
        "dezember",
        "décembre",
        "diciembre",
        "dicembre",
        "dezembro",
    ],
];
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// What a clock showed, and what the text says of its zone.
pub(super) struct Written<'a> {
    pub wall: i64,
    pub zone: Option<Label<'a>>,
}

pub(super) enum Label<'a> {
    Offset {
        seconds: i64,
    },
    /// `CEST` or `Europe/Paris`.
    Name(&'a str),
    /// In `08:00-09:00`, an offset or the end of a slot.
    OffsetOrEnd {
        seconds: i64,
    },
}

/// `is_joined`: the text is several cells, so hour, minute and second may stand apart.
pub(super) fn parse<'a>(text: &'a str, order: &TimeFormat, is_joined: bool) -> Option<Written<'a>> {
    // Whoever pads the month pads the day, so 2024-03-1 was cut short.
    if matches!(text.as_bytes(), [_, _, _, _, b'-', b'0', _, b'-', _]) {
        return None;
    }
    let mut cursor = Cursor(text);
    cursor.attempt(Cursor::weekday);
    let (date, time) = match cursor.attempt(Cursor::month) {
        Some(_) if *order == TimeFormat::Compact => return None,
        Some(month) => {
            let day = cursor.gap().day()?;
            // As `date` prints it: Fri Mar  1 12:00:00 UTC 2024.
            if let Some(written) = cursor.attempt(|cursor| cursor.clock_then_year(month, day)) {
                return Some(written);
            }
            (date(cursor.year()?, month, day)?, None)
        }
        None if *order == TimeFormat::Compact => cursor.compact()?,
        None if *order == TimeFormat::YearFirst && is_short_stamp(text) => {
            let year = century(text[..2].parse().ok()?);
            let wall = parse(
                &format!("{year}{}", &text[2..]),
                &TimeFormat::Compact,
                false,
            )?
            .wall;
            return Some(Written { wall, zone: None });
        }
        None => (cursor.date(order)?, None),
    };
    if is_joined {
        cursor.attempt(Cursor::idle_midnight);
    }
    let before = cursor.0;
    let time = time.or_else(|| cursor.attempt(|cursor| cursor.before_clock()?.clock(is_joined)));
    let zone = match time {
        Some(time) => {
            cursor.take(" Uhr");
            let is_two_clocks = cursor.0.starts_with('-') && before.matches(':').count() == 2;
            match cursor.attempt(Cursor::zone) {
                Some(Label::Offset { seconds })
                    if is_two_clocks && may_be_slot(text, time, seconds) =>
                {
                    Some(Label::OffsetOrEnd { seconds })
                }
                zone => zone,
            }
        }
        None => cursor.take("Z").then_some(Label::Offset { seconds: 0 }),
    };
    cursor.0.is_empty().then(|| Written {
        wall: midnight(date) + time.unwrap_or(0),
        zone,
    })
}

/// `2403131504` or `240313150405`. Ten digits from a 1 on are far likelier to be epoch seconds.
fn is_short_stamp(text: &str) -> bool {
    let fits = text.len() == 12 || (text.len() == 10 && !text.starts_with('1'));
    fits && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Slots begin at round times, and nobody writes them with ISO 8601's `T`.
fn may_be_slot(text: &str, start: i64, offset_seconds: i64) -> bool {
    let ends_later = start < -offset_seconds * SECOND && start % (300 * SECOND) == 0;
    let has_t = matches!(
        text.as_bytes(),
        [.., b'T', _, _, b':', _, _, b'-', _, _, b':', _, _]
    );
    ends_later && !has_t && matches!(text.as_bytes(), [.., b':', _, _])
}

/// The start of a month or a year: `2024-03`, `202403`, `03/2024`, `March 2024`, `2024`.
pub(super) fn parse_month(text: &str) -> Option<Written<'_>> {
    let mut cursor = Cursor(text.strip_suffix(".0").unwrap_or(text));
    let month = |cursor: &mut Cursor| {
        (cursor.attempt(Cursor::month)).or_else(|| cursor.attempt(Cursor::small))
    };
    // With a point, 2024.10 may be a number.
    let gap = |cursor: &mut Cursor| cursor.take_any(&["-", "/", " "]).then_some(());
    let (year, month) = match month(&mut cursor) {
        Some(month) => (gap(&mut cursor).and(cursor.digits())?.0, month),
        None => match cursor.digits()? {
            (both, 6) => (both / 100, both % 100),
            (year, 4) if cursor.0.is_empty() => (year, 1),
            (year, 4) => (year, gap(&mut cursor).and(month(&mut cursor))?),
            _ => return None,
        },
    };
    let date = date(year, month, 1).filter(|_| is_recent(year) && cursor.0.is_empty())?;
    Some(Written {
        wall: midnight(date),
        zone: None,
    })
}

/// The forms of most files, `2024-03-01 12:00:00` and `01/03/2024 12:00:00`, read by position.
#[inline]
pub(super) fn parse_usual(text: &[u8], order: &TimeFormat) -> Option<i64> {
    let text: &[u8; 19] = text.try_into().ok()?;
    let is_split = matches!(
        [text[2], text[5]],
        [b'/', b'/'] | [b'.', b'.'] | [b'-', b'-']
    );
    let (year, month, day) = match order {
        TimeFormat::Compact => return None,
        _ if [text[4], text[7]] == *b"--" => (0, 5, 8),
        TimeFormat::DayFirst if is_split => (6, 3, 0),
        TimeFormat::MonthFirst if is_split => (6, 0, 3),
        _ => return None,
    };
    if [text[13], text[16]] != *b"::" || !matches!(text[10], b'T' | b' ') {
        return None;
    }
    let pair = |at: usize| {
        let (tens, ones) = (text[at].wrapping_sub(b'0'), text[at + 1].wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| i64::from(tens) * 10 + i64::from(ones))
    };
    let date = date(
        pair(year)? * 100 + pair(year + 2)?,
        pair(month)?,
        pair(day)?,
    )?;
    Some(midnight(date) + time_of_day(pair(11)?, pair(14)?, pair(17)?)?)
}

/// The offset of `Z`, `UTC`, `+05:30` or `GMT-3`.
pub(crate) fn offset_seconds(text: &str) -> Option<i64> {
    let mut cursor = Cursor(text);
    cursor.offset().filter(|_| cursor.0.is_empty())
}

#[inline]
pub(super) fn midnight(date: Date) -> i64 {
    date.duration_since(jiff::civil::date(1970, 1, 1)).as_secs() * SECOND
}

#[inline]
fn date(year: i64, month: i64, day: i64) -> Option<Date> {
    Date::new(
        year.try_into().ok()?,
        month.try_into().ok()?,
        day.try_into().ok()?,
    )
    .ok()
}

/// 24:00:00 is the day's end, and a leap second stays in its minute.
#[inline]
fn time_of_day(hour: i64, minute: i64, second: i64) -> Option<i64> {
    let is_valid =
        (hour < 24 && minute < 60 && second <= 60) || (hour, minute, second) == (24, 0, 0);
    is_valid.then(|| (hour * 3600 + minute * 60 + second.min(59)) * SECOND)
}

/// As POSIX has it.
fn century(year: i64) -> i64 {
    year + if year < 69 { 2000 } else { 1900 }
}

/// Digits without separators are a date only in years that data is likely to have.
fn is_recent(year: i64) -> bool {
    (1900..2100).contains(&year)
}

/// The text that is left.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// Moves on only if `part` succeeds.
    fn attempt<T>(&mut self, part: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        part(&mut ahead).inspect(|_| *self = ahead)
    }

    fn take(&mut self, word: &str) -> bool {
        let found = self
            .0
            .get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word));
        if found {
            self.0 = &self.0[word.len()..];
        }
        found
    }

    fn take_any(&mut self, words: &[&str]) -> bool {
        words.iter().any(|word| self.take(word))
    }

    fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self
            .0
            .split_at(self.0.find(|c| !fits(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    fn spaces(&mut self) -> &mut Self {
        self.take_while(char::is_whitespace);
        self
    }

    /// What stands between the parts of a date.
    fn gap(&mut self) -> &mut Self {
        self.take_any(&["-", "/", ".", ",", "年", "月", " of ", " de "]);
        self.spaces()
    }

    /// A whole number, and how many digits it has.
    fn digits(&mut self) -> Option<(i64, usize)> {
        let count = self.0.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.0.split_at(count);
        self.0 = rest;
        let value = || {
            digits
                .bytes()
                .fold(0, |value, digit| value * 10 + i64::from(digit - b'0'))
        };
        (1..=18).contains(&count).then(|| (value(), count))
    }

    fn small(&mut self) -> Option<i64> {
        self.digits()
            .filter(|&(_, count)| count <= 2)
            .map(|(value, _)| value)
    }

    fn day(&mut self) -> Option<i64> {
        let day = self.small()?;
        self.take_any(&["st", "nd", "rd", "th", "er", "日"]);
        Some(day)
    }

    /// After a gap. In `Mar 13 10:15`, which has no year, the hour must not pass for one.
    fn year_digits(&mut self) -> Option<(i64, usize)> {
        let before = self.0;
        let gap = &before[..before.len() - self.gap().0.len()];
        let digits = self.digits()?;
        let is_hour = digits.1 == 2 && gap.ends_with(' ') && self.0.starts_with([':', '.', 'h']);
        (!is_hour).then_some(digits)
    }

    fn year(&mut self) -> Option<i64> {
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

    fn weekday(&mut self) -> Option<()> {
        let word = self.word()?;
        self.gap();
        WEEKDAYS
            .iter()
            .any(|name| name.starts_with(&word))
            .then_some(())
    }

    fn month(&mut self) -> Option<i64> {
        let word = self.word()?;
        let fits = |names: &[&str]| names.iter().any(|name| name.starts_with(&word));
        let mut months = (1..).zip(MONTHS).filter(|(_, names)| fits(names));
        let (month, _) = months.next().filter(|_| months.next().is_none())?;
        self.take(".");
        Some(month)
    }

    /// A date that starts with a digit.
    fn date(&mut self, order: &TimeFormat) -> Option<Date> {
        let start = *self;
        let (first, count) = self.digits()?;
        let (first, second, (third, year_digits)) = match count {
            4 => return self.gap().rest_of_year(first),
            1 | 2 => {
                *self = start;
                self.day()?;
                if let Some(month) = self.gap().attempt(Cursor::month) {
                    return date(self.year()?, month, first);
                }
                (first, self.small()?, self.year_digits()?)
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

    /// After the year: month and day, ISO week and weekday, or day of the year.
    fn rest_of_year(&mut self, year: i64) -> Option<Date> {
        if self.take("W") {
            let week = self.small()? as i8;
            let weekday = Weekday::from_monday_one_offset(self.gap().small()? as i8).ok()?;
            return Some(ISOWeekDate::new(year as i16, week, weekday).ok()?.date());
        }
        if let Some((day, _)) = self.attempt(|cursor| cursor.digits().filter(|day| day.1 == 3)) {
            return date(year, 1, 1)?
                .with()
                .day_of_year(day as i16)
                .build()
                .ok();
        }
        let month = self.attempt(Cursor::month).or_else(|| self.small())?;
        let day = self.gap().day()?;
        // Hungarian and Korean dates end in a point.
        self.attempt(|cursor| {
            (cursor.take(".") && !cursor.0.starts_with(|c| c != ' ')).then_some(())
        });
        date(year, month, day)
    }

    /// `20240301`, with as much of the time as follows without a break.
    fn compact(&mut self) -> Option<(Date, Option<i64>)> {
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
    fn idle_midnight(&mut self) -> Option<()> {
        let is_midnight = self.before_clock()?.clock(false)? == 0;
        let mut rest = *self;
        rest.before_clock()?.clock(false).filter(|_| is_midnight)?;
        Some(())
    }

    fn before_clock(&mut self) -> Option<&mut Self> {
        let before = self.0.len();
        self.take_any(&["T", ":", "_", ","]);
        self.spaces().take_any(&["at ", "- "]);
        (self.spaces().0.len() < before).then_some(self)
    }

    /// The time of day, in microseconds.
    fn clock(&mut self, is_joined: bool) -> Option<i64> {
        let (first, count) = self.digits()?;
        // One sign sets off both fields: 15:04.5 is not five seconds past.
        let sign = if self.0.starts_with(['.', 'h']) {
            &self.0[..1]
        } else {
            ":"
        };
        let mut field = || {
            self.attempt(|cursor| {
                let is_set_off = cursor.take(sign) || (is_joined && cursor.take(" "));
                cursor.small().filter(|_| is_set_off)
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

    fn clock_then_year(&mut self, month: i64, day: i64) -> Option<Written<'a>> {
        self.0.contains(':').then_some(())?;
        let time = self.spaces().clock(false)?;
        let zone = self.attempt(Cursor::zone);
        let date = date(self.spaces().year()?, month, day)?;
        self.0.is_empty().then(|| Written {
            wall: midnight(date) + time,
            zone,
        })
    }

    fn zone(&mut self) -> Option<Label<'a>> {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "/_+-".contains(c);
        let Some(seconds) = self.spaces().attempt(Cursor::offset) else {
            let is_bracketed = self.take("[");
            let name = self.take_while(is_in_name);
            let is_name = name.starts_with(char::is_alphabetic) && self.take("]") == is_bracketed;
            return is_name.then_some(Label::Name(name));
        };
        // A name after the offset only repeats it: [Europe/Paris], (Central European Time), CET.
        self.attempt(|cursor| {
            let rest = cursor.spaces().take_while(|_| true);
            let is_enclosed = rest.starts_with(['[', '(']) && rest.ends_with([']', ')']);
            (is_enclosed || rest.bytes().all(|byte| byte.is_ascii_uppercase())).then_some(())
        });
        Some(Label::Offset { seconds })
    }

    fn offset(&mut self) -> Option<i64> {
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

//! Day or month first? Seconds or milliseconds? A date or a count?

use jiff::Timestamp;

use super::SurveyedColumn;
use super::tally::{Candidates, Tally};
use crate::cell::TimeParser;
use crate::convert::Cells;
use crate::{DataError, DataTable, TimeFormat};

/// The formats that fit a column of times. Candidate `i` is that of `TimeFormat::candidates`.
#[derive(Clone, Default)]
pub(crate) struct TimeEvidence {
    pub(super) tally: Tally,
    /// The latest cell and what it gave, since neighbours often share their time.
    latest: (Vec<u8>, Candidates, Option<u8>),
}

impl TimeEvidence {
    pub(super) fn of(cells: Cells) -> TimeEvidence {
        let (table, grid) = (&cells.request.table, cells.grid);
        let (mut evidence, mut joined) = (TimeEvidence::default(), Vec::new());
        if !table.has_time() || table.time_format.is_some() {
            return evidence;
        }
        // Typed times need no format, and so count as written in ISO 8601.
        if grid.typed(cells.request.time_columns().start).is_some() {
            evidence.tally.add(1, None, 0, b"");
        }
        for (row, &line) in grid.lines.iter().enumerate() {
            if let Some(cell) = cells.time(row, &mut joined) {
                evidence.add(TimeParser::of(table), cell, line);
            }
        }
        evidence
    }

    /// Adds a cell, and says whether some format reads it.
    pub fn add(&mut self, parser: TimeParser, cell: &[u8], line: u32) -> bool {
        let (latest, candidates, ambiguity) = &mut self.latest;
        if latest != cell {
            let mut first = None;
            (*candidates, *ambiguity) = (0, None);
            cell.clone_into(latest);
            for (index, instant) in parser.readings(cell) {
                *candidates |= 1 << index;
                *ambiguity = ambiguity.or((*first.get_or_insert(instant) != instant).then_some(0));
            }
        }
        self.tally.add(*candidates, *ambiguity, line, cell);
        *candidates != 0
    }

    /// The formats that fit every cell and are worth choosing between.
    pub fn formats(&self) -> Vec<TimeFormat> {
        let verdict = self.tally.verdict().filter(|v| v.conflict.is_none());
        verdict.map_or_else(Vec::new, |verdict| likely(verdict.candidates))
    }

    pub(super) fn sole_format(&self) -> Option<TimeFormat> {
        let mut formats = self.formats();
        formats.pop().filter(|_| formats.is_empty())
    }

    /// Each of `formats`, as one would write it in the settings.
    pub fn settings(&self) -> Vec<TimeFormat> {
        let example = self.tally.groups().next().map_or("", |group| &group.value);
        let formats = self.formats().into_iter();
        formats.map(|format| as_pattern(format, example)).collect()
    }

    pub(super) fn decide(
        &self,
        all: &TimeEvidence,
        column: &SurveyedColumn,
    ) -> Result<Option<TimeFormat>, DataError> {
        let Some(verdict) = self.tally.verdict() else {
            return Ok(None);
        };
        let formats = likely(verdict.candidates);
        let line = |format: &TimeFormat, example: &str| {
            format!("time_format = \"{}\"", as_pattern(format.clone(), example))
        };
        column.check(&verdict, |usual| line(&formats[0], &usual.value))?;
        if let [only] = &formats[..] {
            return Ok(Some(only.clone()));
        }
        if let Some(shared) = all.sole_format().filter(|format| formats.contains(format)) {
            return Ok(Some(shared));
        }
        let fitting = || (self.tally.groups()).filter(|g| g.candidates & verdict.candidates != 0);
        let ambiguous = fitting().find(|group| group.ambiguity.is_some());
        let Some(group) = ambiguous.or(fitting().next()) else {
            return Ok(None);
        };
        let choice = |format: &TimeFormat| {
            let time =
                read(&group.value, format).and_then(|at| Timestamp::from_microsecond(at).ok());
            let meaning = time.map(|time| format!("   # {}", time.strftime("%-d %B %Y")));
            format!(
                "\n{}{}",
                line(format, &group.value),
                meaning.unwrap_or_default()
            )
        };
        let cause = "can be read in more than one way, and no other time shows which".to_owned();
        let choices: String = formats.iter().map(choice).collect();
        let help = format!("add one of these lines under [data]:{choices}");
        Err(column.blame(group, cause, help))
    }
}

fn read(example: &str, format: &TimeFormat) -> Option<i64> {
    let instant = TimeParser::of(&DataTable::default()).read(example.as_bytes(), format);
    instant.ok().map(|instant| instant.microseconds)
}

pub(super) fn formats_in(candidates: Candidates) -> impl Iterator<Item = TimeFormat> {
    let all = TimeFormat::candidates().zip(0..);
    all.filter_map(move |(format, index)| (candidates >> index & 1 == 1).then_some(format))
}

/// The candidates, without those that fit only by coincidence.
pub(super) fn likely(candidates: Candidates) -> Vec<TimeFormat> {
    use TimeFormat::*;
    let fitting: Vec<_> = formats_in(candidates).collect();
    match &fitting[..] {
        [Written, ..] => vec![Written],
        // 2024030112 is also a second in 2034. As milliseconds, 202403011200 would be in 1976.
        [Compact, EpochSeconds, ..] => vec![Compact, EpochSeconds],
        [Compact, ..] => vec![Compact],
        // 2024061 is likelier the 61st day of 2024 than a count, but too rare to be assumed.
        [Seconds, ordinal @ Pattern(_)] => vec![ordinal.clone(), Seconds],
        [only, Seconds] => vec![only.clone()],
        _ => fitting,
    }
}

/// The `strptime` pattern of an example, if it has a simple one. People know those better than names.
fn as_pattern(format: TimeFormat, example: &str) -> TimeFormat {
    let numbers = example.split(|c: char| !c.is_ascii_digit());
    let numbers = numbers.filter(|part| !part.is_empty());
    let is_long = numbers.clone().nth(2).is_some_and(|year| year.len() == 4);
    let year = if is_long { "%Y" } else { "%y" };
    let date = match format {
        TimeFormat::DayFirst => ["%d", "%m", year],
        TimeFormat::MonthFirst => ["%m", "%d", year],
        TimeFormat::YearFirst => [year, "%m", "%d"],
        _ => return format,
    };
    let half = (["AM", "PM", "am", "pm"].into_iter()).find(|half| example.ends_with(half));
    let clock = [if half.is_some() { "%I" } else { "%H" }, "%M", "%S"];
    let (mut pattern, mut rest) = (String::new(), example);
    for (number, field) in numbers.zip(date.into_iter().chain(clock)) {
        let (between, after) = rest.split_once(number).unwrap_or_default();
        pattern.extend([between, field]);
        rest = after;
    }
    pattern.push_str(&half.map_or(rest.to_owned(), |half| rest.replace(half, "%p")));
    let is_simple = (pattern.chars()).all(|c| c.is_ascii_alphabetic() || "%/.-:, ".contains(c));
    let pattern = TimeFormat::Pattern(pattern);
    let is_faithful = read(example, &pattern).is_some_and(|at| Some(at) == read(example, &format));
    if is_simple && is_faithful && !rest.contains(['Z', 'C', 'T']) {
        pattern
    } else {
        format
    }
}

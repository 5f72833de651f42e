//! Day or month first? Seconds or milliseconds? A date or a count?

use super::Place;
use super::tally::{Tally, Ways};
use crate::cell::Clock;
use crate::{DataError, DataTable, TimeFormat};

/// The formats that fit a column of times. Way `i` is `TimeFormat::NAMED[i]`.
#[derive(Clone, Default)]
pub(crate) struct TimeEvidence {
    tally: Tally,
    /// The latest cell and its outcome, since neighbours often share their time.
    latest: (Vec<u8>, Ways, Option<u8>),
}

impl TimeEvidence {
    /// Whether some format reads the cell.
    pub fn add(&mut self, clock: Clock, cell: &[u8], line: u32) -> bool {
        let (latest, ways, doubt) = &mut self.latest;
        if latest != cell {
            let mut first = None;
            (*ways, *doubt) = (0, None);
            cell.clone_into(latest);
            for (way, instant) in clock.readings(cell) {
                *ways |= 1 << way;
                *doubt = doubt.or((*first.get_or_insert(instant) != instant).then_some(0));
            }
        }
        self.tally.add(*ways, *doubt, line, cell);
        *ways != 0
    }

    pub(super) fn merge(&mut self, later: &TimeEvidence, first_line: u64) {
        self.tally.merge(&later.tally, first_line);
    }

    /// The formats that fit every cell and are worth choosing between.
    pub fn formats(&self) -> Vec<TimeFormat> {
        let finding = self
            .tally
            .finding()
            .filter(|finding| finding.conflict.is_none());
        finding.map_or_else(Vec::new, |finding| likely(finding.ways))
    }

    pub(super) fn sole_format(&self) -> Option<TimeFormat> {
        let mut formats = self.formats();
        formats.pop().filter(|_| formats.is_empty())
    }

    /// Each of `formats`, as one would write it in the settings.
    pub fn settings(&self) -> Vec<TimeFormat> {
        let example = self.tally.groups().next().map_or("", |group| &group.value);
        self.formats()
            .into_iter()
            .map(|format| as_pattern(format, example))
            .collect()
    }

    pub(super) fn decide(
        &self,
        all: &TimeEvidence,
        place: &Place,
    ) -> Result<Option<TimeFormat>, DataError> {
        let Some(finding) = self.tally.finding() else {
            return Ok(None);
        };
        let formats = likely(finding.ways);
        let line = |format: &TimeFormat, example: &str| {
            format!("time_format = \"{}\"", as_pattern(format.clone(), example))
        };
        place.check(&finding, |usual| line(&formats[0], &usual.value))?;
        if let [only] = &formats[..] {
            return Ok(Some(only.clone()));
        }
        if let Some(shared) = all.sole_format().filter(|format| formats.contains(format)) {
            return Ok(Some(shared));
        }
        let fitting = || {
            self.tally
                .groups()
                .filter(|group| group.ways & finding.ways != 0)
        };
        let Some(group) = fitting()
            .find(|group| group.doubt.is_some())
            .or(fitting().next())
        else {
            return Ok(None);
        };
        let choice = |format: &TimeFormat| {
            let table = DataTable::default();
            let instant = Clock::of(&table).read(group.value.as_bytes(), format).ok();
            let instant =
                instant.and_then(|at| jiff::Timestamp::from_microsecond(at.microseconds).ok());
            let meaning = instant.map(|at| format!("   # {}", at.strftime("%-d %B %Y")));
            format!(
                "\n{}{}",
                line(format, &group.value),
                meaning.unwrap_or_default()
            )
        };
        let cause = "can be read in more than one way, and no other time shows which".to_owned();
        let choices: String = formats.iter().map(choice).collect();
        Err(place.blame(
            group,
            cause,
            format!("add one of these lines under [data]:{choices}"),
        ))
    }
}

/// Drops the formats that fit only by coincidence.
fn likely(ways: Ways) -> Vec<TimeFormat> {
    use TimeFormat::*;
    let named = TimeFormat::NAMED.into_iter().enumerate();
    let fitting: Vec<_> = named
        .filter(|(way, _)| ways >> way & 1 == 1)
        .map(|(_, (f, _))| f)
        .collect();
    match &fitting[..] {
        [Written, ..] => vec![Written],
        // 2024030112 is also a second in 2034. As milliseconds, 202403011200 would be in 1976.
        [Compact, EpochSeconds, ..] => vec![Compact, EpochSeconds],
        [Compact, ..] => vec![Compact],
        [only, Seconds] => vec![only.clone()],
        _ => fitting,
    }
}

/// The `strptime` pattern of an example, if it has a simple one. People know those better than names.
fn as_pattern(format: TimeFormat, example: &str) -> TimeFormat {
    let numbers = example
        .split(|c: char| !c.is_ascii_digit())
        .filter(|part| !part.is_empty());
    let year = if numbers.clone().nth(2).is_some_and(|year| year.len() == 4) {
        "%Y"
    } else {
        "%y"
    };
    let date = match format {
        TimeFormat::DayFirst => ["%d", "%m", year],
        TimeFormat::MonthFirst => ["%m", "%d", year],
        TimeFormat::YearFirst => [year, "%m", "%d"],
        _ => return format,
    };
    let half = ["AM", "PM", "am", "pm"]
        .into_iter()
        .find(|half| example.ends_with(half));
    let fields = date
        .into_iter()
        .chain([if half.is_some() { "%I" } else { "%H" }, "%M", "%S"]);
    let (mut pattern, mut rest) = (String::new(), example);
    for (number, field) in numbers.zip(fields) {
        let (between, after) = rest.split_once(number).unwrap_or_default();
        pattern.extend([between, field]);
        rest = after;
    }
    pattern.push_str(&half.map_or(rest.to_owned(), |half| rest.replace(half, "%p")));
    let is_simple = pattern
        .chars()
        .all(|c| c.is_ascii_alphabetic() || "%/.-:, ".contains(c));
    let (table, pattern) = (DataTable::default(), TimeFormat::Pattern(pattern));
    let read = |format| Clock::of(&table).read(example.as_bytes(), format);
    let is_faithful = read(&pattern).is_ok() && read(&pattern) == read(&format);
    if is_simple && is_faithful && !rest.contains(['Z', 'C', 'T']) {
        pattern
    } else {
        format
    }
}

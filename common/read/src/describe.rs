//! What a file's columns hold, for somebody who has yet to choose among them.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use portent_pattern::Type;

use super::cell::{self, Clock, DAY};
use super::convert::convert;
use super::form::{EncodingFrom, Layout, Opened, Severity};
use super::pass::{Lines, Pass};
use super::request::Request;
use super::source::Source;
use super::survey::TimeEvidence;
use super::{
    DataError, DataTable, DecimalMark, Error, Form, Names, OnBadRow, Texts, TimeFormat, Wanted,
};

const MOST_ROWS: usize = 200_000;
const MOST_CELLS: usize = 10_000_000;

/// The columns of the first rows.
#[derive(Debug, Clone)]
pub struct Description {
    /// Without one, the columns are called `c1`, `c2` and so on.
    pub has_header: bool,
    /// How many were looked at.
    pub rows: u64,
    /// Whether those were all.
    pub complete: bool,
    /// Without those whose name is empty or doubled.
    pub columns: Vec<Profile>,
}

/// One column's values.
#[derive(Debug, Clone)]
pub struct Profile {
    pub name: String,
    /// The narrowest that reads every cell. A column of 0 and 1 is a number.
    pub kind: Type,
    pub missing: u64,
    /// Signs such as `?` that stand among numbers. They are counted as missing.
    pub unknowns: Vec<String>,
    pub distinct: u64,
    /// Up to ten values with their counts, the commonest first.
    pub common: Vec<(String, u64)>,
    /// Sorted. Empty unless the column is a number.
    pub numbers: Vec<f64>,
    /// Some if every filled cell reads as a time, which most numbers do.
    pub times: Option<Times>,
}

/// A column, read as times.
#[derive(Debug, Clone)]
pub struct Times {
    pub first: i64,
    pub last: i64,
    /// The share of rows that are not before the previous one.
    pub in_order: f64,
    /// The cells name only months or years.
    pub lacks_days: bool,
    /// Every time is a midnight.
    pub lacks_clock: bool,
    /// Empty if the format is clear. Otherwise the rest is by the first of these.
    pub choices: Vec<TimeFormat>,
}

/// Looks at the first rows of the table's files. Its key and time play no part.
pub fn describe(table: &DataTable, folder: &Path) -> Result<Description, Error> {
    let mut table = DataTable {
        key: Names::default(),
        time: Names::default(),
        ..table.clone()
    };
    let (sources, _) = Source::list(&table, folder)?;
    let Some(layout) = first_layout(&table, &sources)? else {
        return Err(DataError::new(&sources[0].name, "the file is empty").into());
    };
    let mut header = layout.header.clone();
    if layout.lacks_names {
        header = (1..=header.len())
            .map(|number| format!("c{number}"))
            .collect();
        table.columns.clone_from(&header);
    }
    let is_usable = |name: &&String| {
        !name.is_empty() && header.iter().filter(|other| other == name).count() == 1
    };
    let as_text = |name: &String| Wanted {
        name: name.clone(),
        kind: Type::Text,
    };
    let wanted: Vec<_> = header.iter().filter(is_usable).map(as_text).collect();
    let (mut columns, rows, complete) = first_rows(&Request::new(&table, &wanted), &sources)?;
    let unknowns: Vec<_> = columns.iter_mut().map(take_unknowns).collect();

    let needs_comma = |texts: &Texts| {
        all_numbers(texts, DecimalMark::Comma) && !all_numbers(texts, DecimalMark::Point)
    };
    let has_commas = layout.form == Form::Delimited && columns.iter().any(needs_comma);
    let marks = match table.decimal {
        Some(mark) => [mark; 2],
        None if has_commas => [DecimalMark::Comma, DecimalMark::Point],
        None => [DecimalMark::Point, DecimalMark::Comma],
    };
    let profile = |((wanted, texts), unknowns): ((Wanted, Texts), _)| Profile {
        unknowns,
        ..Profile::of(wanted.name, &texts, marks, &table)
    };
    Ok(Description {
        has_header: !layout.lacks_names,
        rows: rows as u64,
        complete,
        columns: wanted
            .into_iter()
            .zip(columns)
            .zip(unknowns)
            .map(profile)
            .collect(),
    })
}

fn first_layout(table: &DataTable, sources: &[Source]) -> Result<Option<Arc<Layout>>, Error> {
    let request = Request::new(table, &[]);
    let open = |source| Opened::new(source, &request, &Arc::default(), EncodingFrom::Start, &[]);
    let opened = sources
        .iter()
        .find_map(|source| open(source).transpose())
        .transpose()?;
    Ok(opened.map(|opened| opened.layout))
}

/// The wanted columns, how many rows they have, and whether those are all.
fn first_rows(request: &Request, sources: &[Source]) -> Result<(Vec<Texts>, usize, bool), Error> {
    let most = MOST_ROWS.min(MOST_CELLS / request.wanted.len().max(1));
    let mut columns = vec![Texts::default(); request.wanted.len()];
    let (mut rows, mut lines) = (0, Lines::default());
    for chunk in Pass::new(request, sources).chunks(|_| EncodingFrom::Start, |_, _, guess| guess) {
        // A later file may lack columns that will never be used.
        if rows >= most || matches!(chunk, Err(Error::UnknownColumn { .. }) if rows > 0) {
            return Ok((columns, rows, false));
        }
        let (file, chunk) = chunk?;
        let mut grid = chunk.grid(request, &file.layout, false);
        let converted = convert(request, &file.layout, &file.style, &mut grid);
        let first_line = lines.pass(&file, grid.line_count);
        let stops = request.table.on_bad_row == OnBadRow::Stop;
        let mut faults = converted.faults.into_iter();
        let ends =
            |severity| severity == Severity::Fatal || (stops && severity == Severity::BadRow);
        if let Some(fault) = faults.find(|fault| ends(fault.severity)) {
            return Err(fault.placed(first_line).into());
        }
        rows += converted.batch.len();
        for (column, all) in columns.iter_mut().enumerate() {
            let more = converted.batch.texts(column);
            all.ids
                .extend((0..more.ids.len()).map(|row| all.dictionary.intern(more.get(row))));
        }
    }
    Ok((columns, rows, true))
}

fn values(texts: &Texts) -> impl Iterator<Item = &[u8]> {
    texts
        .dictionary
        .iter()
        .map(str::as_bytes)
        .filter(|cell| !cell::is_missing(cell))
}

fn all_numbers(texts: &Texts, mark: DecimalMark) -> bool {
    values(texts).all(|cell| cell::number(cell, mark).is_some())
}

/// Empties the cells that plainly stand for no value, if all the others are numbers.
fn take_unknowns(texts: &mut Texts) -> Vec<String> {
    const SIGNS: [&str; 12] = [
        "?", "-", "--", "---", ".", "..", "*", "#N/A", "\\N", "None", "<NA>", "n.a.",
    ];
    let is_there = |sign: &&str| texts.dictionary.find(sign).is_some();
    let signs: Vec<String> = SIGNS.into_iter().filter(is_there).map(Into::into).collect();
    if signs.is_empty() {
        return signs;
    }
    let mut rest = Texts::default();
    for row in 0..texts.ids.len() {
        let text = Some(texts.get(row)).filter(|text| !SIGNS.contains(text));
        rest.ids
            .push(rest.dictionary.intern(text.unwrap_or_default()));
    }
    let marks = [DecimalMark::Point, DecimalMark::Comma];
    if values(&rest).next().is_none() || !marks.iter().any(|&mark| all_numbers(&rest, mark)) {
        return Vec::new();
    }
    *texts = rest;
    signs
}

impl Profile {
    fn of(name: String, texts: &Texts, marks: [DecimalMark; 2], table: &DataTable) -> Profile {
        let mark = marks.into_iter().find(|&mark| all_numbers(texts, mark));
        let kind = match mark {
            Some(_) => Type::Number,
            None if values(texts).all(|cell| cell::truth(cell).is_some()) => Type::Truth,
            None => Type::Text,
        };
        let mut counts: Vec<_> = texts.dictionary.iter().map(|value| (value, 0)).collect();
        texts.ids.iter().for_each(|&id| counts[id as usize].1 += 1);
        counts.retain(|(value, _)| {
            !value.is_empty() && (kind == Type::Text || !cell::is_missing(value.as_bytes()))
        });
        counts.sort_by_key(|&(_, count)| Reverse(count));
        let cells = (0..texts.ids.len()).map(|row| texts.get(row).as_bytes());
        let mut numbers: Vec<_> = cells
            .clone()
            .filter_map(|cell| cell::number(cell, mark?))
            .collect();
        numbers.sort_by(f64::total_cmp);
        Profile {
            name,
            kind,
            missing: texts.ids.len() as u64 - counts.iter().map(|(_, count)| count).sum::<u64>(),
            unknowns: Vec::new(),
            distinct: counts.len() as u64,
            common: counts
                .iter()
                .take(10)
                .map(|&(value, count)| (value.to_owned(), count))
                .collect(),
            numbers,
            times: Times::of(texts, table),
        }
    }
}

impl Times {
    fn of(texts: &Texts, table: &DataTable) -> Option<Times> {
        let clock = Clock::of(table);
        let mut evidence = TimeEvidence::default();
        let is_detected = table.time_format.is_none();
        if is_detected && !values(texts).all(|cell| evidence.add(clock, cell, 0)) {
            return None;
        }
        let formats = evidence.formats();
        let format = table.time_format.as_ref().or(formats.first())?;
        let cells = (0..texts.ids.len()).map(|row| texts.get(row).as_bytes());
        let read = |cell| {
            clock
                .read(cell, format)
                .ok()
                .map(|instant| instant.microseconds)
        };
        let times: Vec<_> = cells
            .filter(|cell| !cell::is_missing(cell))
            .map(read)
            .collect::<Option<_>>()?;
        let steps_back = times.windows(2).filter(|pair| pair[1] < pair[0]).count();
        Some(Times {
            first: *times.iter().min()?,
            last: *times.iter().max()?,
            in_order: 1.0 - steps_back as f64 / times.len() as f64,
            lacks_days: *format == TimeFormat::Month,
            lacks_clock: times.iter().all(|time| time % DAY == 0),
            choices: if formats.len() > 1 {
                evidence.settings()
            } else {
                Vec::new()
            },
        })
    }
}

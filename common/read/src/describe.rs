//! What a file's columns hold, for somebody who has yet to choose among them.

use std::cmp::Reverse;
use std::sync::Arc;

use portent_pattern::Type;

use crate::DecimalMark::{self, Comma, Point};
use crate::cell::{self, DAY, TimeParser};
use crate::driver::{Parser, Pass};
use crate::form::{Layout, Severity};
use crate::header::{Header, numbered_names};
use crate::input::{EncodingFrom, InputFile, partitions};
use crate::request::Request;
use crate::survey::TimeEvidence;
use crate::{DataError, DataTable, Error, Form, OnBadRow, Scan, Texts, TimeFormat, Wanted};

const MOST_ROWS: usize = 200_000;
const MOST_CELLS: usize = 10_000_000;

/// The columns of the first rows.
#[derive(Debug, Clone)]
pub struct Description {
    /// Whether the file has a header. Without one, the columns are called `c1`, `c2` and so on.
    pub has_header: bool,
    /// How many rows were looked at.
    pub rows: u64,
    /// Whether those were all the rows.
    pub complete: bool,
    /// Each column, except those whose name is empty or doubled.
    pub columns: Vec<Profile>,
}

/// One column's values.
#[derive(Debug, Clone)]
pub struct Profile {
    /// Its name.
    pub name: String,
    /// The narrowest type that reads every cell. A column of 0 and 1 is a number.
    pub kind: Type,
    /// How many cells have no value.
    pub missing: u64,
    /// Marks such as `?` that stand among numbers. They are counted as missing.
    pub unknowns: Vec<String>,
    /// How many different values it has.
    pub distinct: u64,
    /// Up to ten values with their counts, the commonest first.
    pub common: Vec<(String, u64)>,
    /// Its values in rising order, if it is a number.
    pub numbers: Vec<f64>,
    /// Its values as times, if every filled cell reads as one. Most numbers do.
    pub times: Option<Times>,
}

/// A column, read as times.
#[derive(Debug, Clone)]
pub struct Times {
    /// The earliest, in microseconds since 1970.
    pub first: i64,
    /// The latest, in microseconds since 1970.
    pub last: i64,
    /// The share of rows that are not before the previous one.
    pub in_order: f64,
    /// Whether the cells name only months or years.
    pub lacks_days: bool,
    /// Whether every time is a midnight.
    pub lacks_clock: bool,
    /// The formats that fit, if several do. The other fields then go by the first.
    pub choices: Vec<TimeFormat>,
}

impl Scan<'_> {
    /// Looks at the first rows of the files. The key, the time and the wanted columns play no part.
    pub fn describe(&self) -> Result<Description, Error> {
        self.sample().map(|(description, _)| description)
    }

    /// As [`Scan::describe`], and also gives the cells of each column that is described.
    pub fn sample(&self) -> Result<(Description, Vec<Texts>), Error> {
        let (files, _) = InputFile::list(self)?;
        let mut table = self.table.clone();
        (table.key, table.time) = Default::default();
        let request = |table: &DataTable, wanted: &[Wanted]| {
            let scan = Scan {
                table,
                wanted,
                ..self.clone()
            };
            Arc::new(Request::new(&scan, None))
        };
        let layout = first_layout(&self.pass(&request(&table, &[]), &files))?;
        let mut header = layout.header.clone();
        if layout.lacks_names {
            table.columns = numbered_names(header.len());
            header = Header::new(table.columns.clone());
        }
        let folders = partitions(&layout.file)
            .map(|(name, _)| name)
            .filter(|name| !header.has(name));
        let header = Header::new(header.iter().cloned().chain(folders).collect());
        let usable = header
            .iter()
            .filter(|name| !name.is_empty() && header.find(name).len() == 1);
        let kind = Type::Text;
        let wanted: Vec<_> = usable.cloned().map(|name| Wanted { name, kind }).collect();
        let (mut columns, rows, complete) =
            first_rows(&self.pass(&request(&table, &wanted), &files))?;
        let unknowns: Vec<_> = columns.iter_mut().map(take_unknowns).collect();

        let needs_comma = |texts: &Texts| all_numbers(texts, Comma) && !all_numbers(texts, Point);
        let has_commas = layout.form == Form::Delimited && columns.iter().any(needs_comma);
        let marks = match table.decimal {
            Some(mark) => [mark; 2],
            None if has_commas => [Comma, Point],
            None => [Point, Comma],
        };
        let profile = |((wanted, texts), unknowns): ((Wanted, &Texts), _)| Profile {
            unknowns,
            ..Profile::of(wanted.name, texts, marks, &table)
        };
        let profiles = wanted.into_iter().zip(&columns).zip(unknowns);
        let description = Description {
            has_header: !layout.lacks_names,
            rows: rows as u64,
            complete,
            columns: profiles.map(profile).collect(),
        };
        Ok((description, columns))
    }
}

fn first_layout(pass: &Pass) -> Result<Arc<Layout>, Error> {
    match pass
        .chunks(|_| EncodingFrom::Start, |_, guess| guess)
        .next()
    {
        Some(chunk) => Ok(chunk?.0.parser.layout.clone()),
        None => Err(DataError::new(&pass.files[0].name, "the file is empty").into()),
    }
}

/// The wanted columns, how many rows they have, and whether those are all.
fn first_rows(pass: &Pass) -> Result<(Vec<Texts>, usize, bool), Error> {
    let (width, stops) = (
        pass.request.width(),
        pass.request.table.on_bad_row == OnBadRow::Stop,
    );
    let (mut columns, mut rows) = (vec![Texts::default(); width], 0);
    let chunks = pass.chunks(|_| EncodingFrom::Start, |_, guess| guess);
    // The error None says that there are enough rows.
    let outcome = pass.run(chunks, false, Parser::parse, |origin, first_line, part| {
        if rows >= MOST_ROWS.min(MOST_CELLS / width.max(1)) {
            return Err(None);
        }
        let ends =
            |severity| severity == Severity::Fatal || (stops && severity == Severity::BadRow);
        if let Some(fault) = part.faults.into_iter().find(|fault| ends(fault.severity)) {
            return Err(Some(
                fault
                    .located(&origin.parser.layout.file, first_line)
                    .error
                    .into(),
            ));
        }
        rows += part.batch.len();
        for (column, all) in columns.iter_mut().enumerate() {
            let more = part.batch.texts(column);
            let ids = (0..more.ids.len()).map(|row| all.dictionary.intern(more.get(row)));
            all.ids.extend(ids);
        }
        Ok(())
    });
    match outcome {
        // A later file may lack columns that will never be used.
        Err(Some(error)) if rows == 0 || !matches!(error, Error::UnknownColumn { .. }) => {
            Err(error)
        }
        _ => Ok((columns, rows, outcome.is_ok())),
    }
}

fn values(texts: &Texts) -> impl Iterator<Item = &[u8]> {
    let cells = texts.dictionary.iter().map(str::as_bytes);
    cells.filter(|cell| !cell::is_missing(cell))
}

fn all_numbers(texts: &Texts, mark: DecimalMark) -> bool {
    values(texts).all(|cell| cell::number(cell, mark).is_some())
}

/// Empties the cells that plainly stand for no value, if all the others are numbers.
fn take_unknowns(texts: &mut Texts) -> Vec<String> {
    const UNKNOWNS: [&str; 12] = [
        "?", "-", "--", "---", ".", "..", "*", "#N/A", "\\N", "None", "<NA>", "n.a.",
    ];
    let is_there = |word: &&str| texts.dictionary.find(word).is_some();
    let found: Vec<String> = UNKNOWNS
        .into_iter()
        .filter(is_there)
        .map(Into::into)
        .collect();
    if found.is_empty() {
        return found;
    }
    let mut rest = Texts::default();
    for row in 0..texts.ids.len() {
        let text = Some(texts.get(row)).filter(|text| !UNKNOWNS.contains(text));
        rest.ids
            .push(rest.dictionary.intern(text.unwrap_or_default()));
    }
    let marks = [Point, Comma];
    if values(&rest).next().is_none() || !marks.iter().any(|&mark| all_numbers(&rest, mark)) {
        return Vec::new();
    }
    *texts = rest;
    found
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
        let mut numbers: Vec<_> = cells.filter_map(|cell| cell::number(cell, mark?)).collect();
        numbers.sort_by(f64::total_cmp);
        Profile {
            name,
            kind,
            missing: texts.ids.len() as u64 - counts.iter().map(|(_, count)| count).sum::<u64>(),
            unknowns: Vec::new(),
            distinct: counts.len() as u64,
            common: (counts.iter().take(10).map(|&(v, n)| (v.to_owned(), n))).collect(),
            numbers,
            times: Times::of(texts, table),
        }
    }
}

impl Times {
    fn of(texts: &Texts, table: &DataTable) -> Option<Times> {
        let parser = TimeParser::of(table);
        let mut evidence = TimeEvidence::default();
        let is_detected = table.time_format.is_none();
        if is_detected && !values(texts).all(|cell| evidence.add(parser, cell, 0)) {
            return None;
        }
        let formats = evidence.formats();
        let format = table.time_format.as_ref().or(formats.first())?;
        let cells = (0..texts.ids.len()).map(|row| texts.get(row).as_bytes());
        let read = |cell| Some(parser.read(cell, format).ok()?.microseconds);
        let filled = cells.filter(|cell| !cell::is_missing(cell));
        let times: Vec<_> = filled.map(read).collect::<Option<_>>()?;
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

//! The evidence on disk: `evidence.json`, and three Parquet tables beside it.

use std::fs;
use std::path::Path;

use arrow_array::RecordBatch;
use portent_failure::Failure;
use serde::{Deserialize, Serialize};

use super::{Alike, Evidence, Group, Judge, Lead, Level};
use crate::folder::{self, replace};
use crate::parquet::{self, Columns, Numbers, Reader, Row, Texts, Wholes, cell, columns, finite};

const FORMAT: u32 = 1;
const EVIDENCE: &str = "evidence.json";
const FORECASTS: &str = "forecasts.parquet";
const LEADS: &str = "leads.parquet";
const LEVELS: &str = "baselines.parquet";
const HELP: &str = "move the folder `report` away, for a page without the forecaster's sections";

#[derive(Serialize, Deserialize)]
struct Stored<E> {
    format: u32,
    #[serde(flatten)]
    evidence: E,
}

impl Evidence {
    pub fn write(&self, results: &Path) -> Result<(), Failure> {
        let folder = results.join(folder::EVIDENCE);
        fs::create_dir_all(&folder).map_err(|error| Failure::file(&folder, error))?;
        if let Some(forecaster) = &self.forecaster {
            parquet::write(&folder.join(FORECASTS), &forecaster.forecasts)?;
            parquet::write(&folder.join(LEADS), &forecaster.leads)?;
            parquet::write(&folder.join(LEVELS), &forecaster.levels)?;
        }
        // This file comes last, because its presence vouches for the tables.
        let stored = Stored {
            format: FORMAT,
            evidence: self,
        };
        let json = serde_json::to_vec(&stored).map_err(Failure::run)?;
        replace(&folder.join(EVIDENCE), &json)
    }

    /// `None` if the run stored none.
    pub fn read(results: &Path) -> Result<Option<Self>, Failure> {
        let folder = results.join(folder::EVIDENCE);
        let path = folder.join(EVIDENCE);
        if !path.exists() {
            return Ok(None);
        }
        let shown = path.display();
        let damaged =
            |error| Failure::input(format_args!("cannot read {shown}: {error}")).help(HELP);
        let json = fs::read(&path)
            .map_err(serde_json::Error::io)
            .map_err(damaged)?;
        let Stored::<()> { format, .. } = serde_json::from_slice(&json).map_err(damaged)?;
        if format > FORMAT {
            let message = format!("{shown} has format {format}, from a later Portent");
            return Err(Failure::input(message).help("use the version that made the run"));
        }
        let mut evidence: Self = serde_json::from_slice(&json).map_err(damaged)?;
        if let Some(forecaster) = &mut evidence.forecaster {
            forecaster.forecasts = read_forecasts(&folder.join(FORECASTS))?;
            forecaster.leads = read_leads(&folder.join(LEADS))?;
            if folder.join(LEVELS).exists() {
                forecaster.levels = read_levels(&folder.join(LEVELS))?;
            }
        }
        Ok(Some(evidence))
    }
}

impl Row for &Alike {
    fn columns(table: &mut Columns<'_, Self>) {
        table.add("fold", |row| row.fold);
        table.add("symbol", |row| row.symbol.map(i64::from));
        table.add("probability", |row| row.probability);
        table.add("followed", |row| row.followed);
        table.add("not_followed", |row| row.not_followed);
    }
}

impl Row for &Lead {
    fn columns(table: &mut Columns<'_, Self>) {
        table.add("fold", |row| row.fold);
        table.add("lead_events", |row| row.events);
        table.add("lead_seconds", |row| row.seconds);
        table.add("matches", |row| row.matches);
    }
}

impl Row for &Level {
    fn columns(table: &mut Columns<'_, Self>) {
        table.add("fold", |row| row.fold);
        table.add("keys", |row| match row.group {
            Group::Keys(keys) => Some(i64::from(keys)),
            Group::Stretch(_) => None,
        });
        table.add("stretch", |row| match row.group {
            Group::Keys(_) => None,
            Group::Stretch(stretch) => Some(i64::from(stretch)),
        });
        table.add("judge", |row| row.judge.name());
        table.add("level", |row| i64::from(row.level));
        table.add("followed", |row| row.followed);
        table.add("not_followed", |row| row.not_followed);
    }
}

fn read_forecasts(path: &Path) -> Result<Vec<Alike>, Failure> {
    let mut forecasts = Vec::new();
    for batch in read_table(path)? {
        let [fold, symbol, followed, not_followed]: [Wholes; 4] =
            columns(&batch, ["fold", "symbol", "followed", "not_followed"])?;
        let [probability]: [Numbers; 1] = columns(&batch, ["probability"])?;
        forecasts.extend((0..batch.num_rows()).map(|row| Alike {
            fold: cell(fold, row),
            symbol: cell(symbol, row).map(|symbol| symbol as u16),
            probability: probability.value(row),
            followed: followed.value(row).unsigned_abs(),
            not_followed: not_followed.value(row).unsigned_abs(),
        }));
    }
    Ok(forecasts)
}

fn read_leads(path: &Path) -> Result<Vec<Lead>, Failure> {
    let mut leads = Vec::new();
    for batch in read_table(path)? {
        let [fold, events]: [Wholes; 2] = columns(&batch, ["fold", "lead_events"])?;
        // Without this column, a row is one match.
        let matches: Option<[Wholes; 1]> = columns(&batch, ["matches"]).ok();
        let [seconds]: [Numbers; 1] = columns(&batch, ["lead_seconds"])?;
        leads.extend((0..batch.num_rows()).map(|row| Lead {
            fold: cell(fold, row),
            events: events.value(row),
            seconds: finite(seconds, row),
            matches: matches.map_or(1, |[matches]| matches.value(row).unsigned_abs()),
        }));
    }
    Ok(leads)
}

fn read_levels(path: &Path) -> Result<Vec<Level>, Failure> {
    let mut levels = Vec::new();
    for batch in read_table(path)? {
        let [fold, keys, stretch, level, followed, not_followed]: [Wholes; 6] = columns(
            &batch,
            [
                "fold",
                "keys",
                "stretch",
                "level",
                "followed",
                "not_followed",
            ],
        )?;
        let [judge]: [Texts; 1] = columns(&batch, ["judge"])?;
        levels.extend((0..batch.num_rows()).filter_map(|row| {
            let stretch = Group::Stretch(stretch.value(row) as u32);
            Some(Level {
                fold: cell(fold, row),
                group: cell(keys, row).map_or(stretch, |keys| Group::Keys(keys as u32)),
                judge: Judge::ALL
                    .into_iter()
                    .find(|known| known.name() == judge.value(row))?,
                level: level.value(row) as u32,
                followed: followed.value(row).unsigned_abs(),
                not_followed: not_followed.value(row).unsigned_abs(),
            })
        }));
    }
    Ok(levels)
}

fn read_table(path: &Path) -> Result<Vec<RecordBatch>, Failure> {
    let file = Reader::open(path, HELP.to_owned())?;
    let names = file.column_names();
    file.batches(&Vec::from_iter(names.iter().map(String::as_str)))?
        .collect()
}

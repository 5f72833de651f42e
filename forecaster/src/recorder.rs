//! Turns the rows that the main model reads into those of a recording.

use portent_model::Deployment;
use portent_pattern::Type;
use portent_read::{Column, Received, loosely};
use portent_results::recording::{Rows, Values};

use crate::outputs::{Id, Ids};

/// Each column comes once: as text if it was read so, since that loses nothing, and else typed.
pub fn recorded(model: &Deployment, received: &Received, ids: Ids) -> Rows {
    let (batch, wanted) = (&received.decoded.batch, model.scan().wanted);
    let is_time = |name: &str| {
        matches!(&model.model.tables.data.time[..], [time] if time == name)
            && (model.recogniser.columns().iter()).all(|used| loosely(&used.name) != loosely(name))
    };
    let mut columns: Vec<(String, Values)> = Vec::new();
    for (wanted, column) in wanted.iter().zip(&batch.columns) {
        let values = match column {
            _ if is_time(&wanted.name) => Values::Times,
            Column::Texts(all) => {
                Values::Texts((0..batch.len()).map(|r| all.get(r).into()).collect())
            }
            Column::Numbers(all) if wanted.kind == Type::Truth => Values::Truths(all.clone()),
            Column::Numbers(all) => Values::Numbers(all.clone()),
        };
        match columns
            .iter_mut()
            .find(|(name, _)| loosely(name) == loosely(&wanted.name))
        {
            Some((_, earlier)) if wanted.kind == Type::Text => *earlier = values,
            Some(_) => {}
            None => columns.push((wanted.name.clone(), values)),
        }
    }
    let (mut position, mut bytes) = (String::new(), Vec::new());
    let id = |(row, &line): (usize, &u32)| {
        bytes.clear();
        bytes.extend(batch.times[row].to_le_bytes());
        match ids.of(line as usize, 0) {
            // A file, a pipe or a client says nothing of a row but its cells.
            Id::Number(_) => columns
                .iter()
                .for_each(|(_, all)| add_cell(all, row, &mut bytes)),
            id => {
                id.spell(&mut position);
                bytes.extend(position.bytes());
            }
        }
        let hash = blake3::hash(&bytes);
        i64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
    };
    Rows {
        ids: received.lines.iter().enumerate().map(id).collect(),
        times: batch.times.clone(),
        columns,
    }
}

fn add_cell(values: &Values, row: usize, bytes: &mut Vec<u8>) {
    match values {
        Values::Numbers(all) | Values::Truths(all) => bytes.extend(all[row].to_le_bytes()),
        // No text has this byte.
        Values::Texts(all) => bytes.extend(all[row].bytes().chain([0xff])),
        Values::Times => {}
    }
}

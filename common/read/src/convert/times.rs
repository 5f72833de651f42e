//! The column of times.

use super::{Cells, Complaint, Rejects, Style, misfits};
use crate::TimeFormat;
use crate::cell::{Clock, Instant, Unread, YEAR_IF_NONE};

pub(super) fn read(
    cells: Cells,
    style: &Style,
    rejects: &mut Rejects,
    notes: &mut Vec<String>,
) -> Vec<i64> {
    let table = &cells.request.table;
    if !table.has_time() {
        return vec![0; cells.grid.rows()];
    }
    let (clock, column) = (Clock::of(table), table.time.join(", "));
    let (mut joined, mut has_repeated) = (Vec::new(), false);
    let mut time = |row| {
        let Some(cell) = cells.time(row, &mut joined) else {
            rejects.add(row, &column, &[], Complaint::new("the time is missing"));
            return 0;
        };
        let instant = match &style.time {
            Some(format) => clock.read(cell, format),
            None => Err(Unread::Malformed),
        };
        match instant.or_else(|why| unforeseen(cells, style, row, cell).ok_or(why)) {
            Ok(instant) => {
                has_repeated |= instant.is_repeated;
                instant.microseconds
            }
            Err(why) => {
                rejects.add(row, &column, cell, complaint(cells, style, cell, why));
                0
            }
        }
    };
    let slots = cells.request.time_slots();
    let times = match style.time.as_ref().and_then(Clock::whole_counts) {
        Some(count) if slots.len() == 1 => cells.column(slots.start, count, &mut time),
        _ => (0..cells.grid.rows()).map(time).collect(),
    };
    if !style.is_live {
        misfits::reject(cells, style, rejects);
    }
    let lacks_year = |pattern: &str| {
        let has = |fields: &str| {
            fields
                .chars()
                .any(|field| pattern.contains(&format!("%{field}")))
        };
        has("de") && !has("YyCGgFDs")
    };
    if matches!(&style.time, Some(TimeFormat::Pattern(pattern)) if lacks_year(pattern)) {
        notes.push(format!(
            "time_format has no year, so all times are in {YEAR_IF_NONE}: weekdays are that year's, \
             and a January comes before every December"
        ));
    }
    notes.extend(has_repeated.then(|| {
        let zone = &table.time_zone;
        format!(
            "some times came twice in {zone}, as its clocks went back: the earlier instant is taken"
        )
    }));
    // Both count tenths of a microsecond, and so pass for nanoseconds in 1974 or 1990.
    const YEAR_1991: i64 = 662_688_000_000_000;
    let may_be_ticks = table.time_format.is_none()
        && style.time == Some(TimeFormat::EpochNanoseconds)
        && times.iter().any(|time| (1..YEAR_1991).contains(time));
    notes.extend(may_be_ticks.then(|| {
        format!(
            "column {column} is read as nanoseconds since 1970, which gives times before 1991: \
             if it holds .NET ticks or Windows file times, save it as dates"
        )
    }));
    times
}

/// A time that is read although the style does not fit it.
#[cold]
fn unforeseen(cells: Cells, style: &Style, row: usize, cell: &[u8]) -> Option<Instant> {
    let clock = Clock::of(&cells.request.table);
    if style.is_live {
        return clock.obvious(cell);
    }
    let is_typed = cells
        .request
        .time_slots()
        .all(|slot| cells.grid.is_typed(row, slot));
    clock
        .read(cell, &TimeFormat::Written)
        .ok()
        .filter(|_| is_typed)
}

#[cold]
fn complaint(cells: Cells, style: &Style, cell: &[u8], why: Unread) -> Complaint {
    let table = &cells.request.table;
    let (clock, is_detected) = (Clock::of(table), table.time_format.is_none());
    // If 930 is half past nine then 15 is not an hour, so skipping would leave wrong times.
    let last = cell.rsplit(|&byte| byte == b' ').next().unwrap_or(cell);
    let is_packed = matches!(last.len(), 3 | 5) && last.iter().all(u8::is_ascii_digit);
    if is_packed && is_detected && table.time.len() > 1 && !style.is_live {
        return misfits::lost_zeros(last.len() + 1);
    }
    let has_reading = is_detected && clock.readings(cell).next().is_some();
    let why = match clock.read(cell, &TimeFormat::Written) {
        Err(plainly) if why == Unread::Malformed && is_detected => plainly,
        _ => why,
    };
    let complaint = match (why, &style.time) {
        (Unread::Skipped, _) => {
            let cause = format!(
                "never was in {}, whose clocks went forward",
                table.time_zone
            );
            Complaint::new(cause).help("check time_zone")
        }
        (Unread::UnknownZone, _) => Complaint::new("names a zone that is unknown or ambiguous")
            .help("set time_zone to the place that it stands for, such as \"America/Chicago\""),
        (_, Some(format)) if !is_detected || has_reading => {
            Complaint::new(format!("does not fit time_format = \"{format}\""))
        }
        (_, Some(_)) => Complaint::new("is not a time"),
        (_, None) => Complaint::new("is not a time in any usual form").help(format!(
            "say how times are written, such as time_format = \"{}\"",
            suggestion(clock, cell)
        )),
    };
    complaint.doubt_if(has_reading)
}

/// A pattern that reads the cell, if it is of a kind that is common but never assumed.
fn suggestion(clock: Clock, cell: &[u8]) -> &'static str {
    let patterns = [
        "%H:%M:%S%.f",
        "%H:%M",
        "%b %d %H:%M:%S%.f",
        "%m/%d %H:%M:%S%.f",
        "%d/%m %H:%M:%S%.f",
        "%Y-%m-%d-%H.%M.%S%.f",
        "%Y-%m-%d %H:%M-*",
    ];
    let reads = |pattern: &&str| {
        clock
            .read(cell, &TimeFormat::Pattern((*pattern).into()))
            .is_ok()
    };
    patterns.into_iter().find(reads).unwrap_or("%d/%m/%Y %H:%M")
}

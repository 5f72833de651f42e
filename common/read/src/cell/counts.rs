//! Times that are written as a count of seconds, days or another unit.

use std::ops::Range;

use super::calendar::{DAY, SECOND};
use crate::TimeFormat;

#[derive(Clone, Copy)]
pub(super) enum Unit {
    Microseconds(i64),
    Nanosecond,
}

/// The unit of a format that counts, and the instants that are likely in it.
#[inline(always)]
pub(super) fn count_unit(format: &TimeFormat) -> Option<(Unit, Range<i64>)> {
    // Between 1973 and 2286, the units cannot be mistaken for each other.
    const EPOCH: Range<i64> = 100_000_000 * SECOND..10_000_000_000 * SECOND;
    Some(match format {
        TimeFormat::EpochSeconds => (Unit::Microseconds(SECOND), EPOCH),
        TimeFormat::EpochMilliseconds => (Unit::Microseconds(1000), EPOCH),
        TimeFormat::EpochMicroseconds => (Unit::Microseconds(1), EPOCH),
        TimeFormat::EpochNanoseconds => (Unit::Nanosecond, EPOCH),
        TimeFormat::Seconds => (Unit::Microseconds(SECOND), 0..1_000_000_000 * SECOND),
        // These days run from 1982 to 2050.
        TimeFormat::Spreadsheet => (Unit::Microseconds(DAY), 30_000 * DAY..55_000 * DAY),
        TimeFormat::Pattern(name) if name == TimeFormat::EPOCH_DAYS => {
            (Unit::Microseconds(DAY), EPOCH)
        }
        _ => return None,
    })
}

/// A count of units as microseconds, exactly: a float would lose the last digits.
#[inline(always)]
pub(super) fn scaled(cell: &[u8], unit: Unit, is_detected: bool) -> Option<i64> {
    let unsigned = cell.strip_prefix(b"-").unwrap_or(cell);
    let size = match (whole(unsigned), unit) {
        _ if !unsigned.first()?.is_ascii_digit() => return None,
        (Some(whole), Unit::Microseconds(unit)) => i64::try_from(whole).ok()?.checked_mul(unit)?,
        (Some(whole), Unit::Nanosecond) => (whole / 1000) as i64,
        (None, _) => scaled_fraction(unsigned, unit, is_detected)?,
    };
    Some(if cell[0] == b'-' { -size } else { size })
}

/// The value of up to 19 digits.
#[inline]
fn whole(digits: &[u8]) -> Option<u64> {
    let add = |value, byte: &u8| {
        byte.is_ascii_digit()
            .then(|| value * 10 + u64::from(byte - b'0'))
    };
    (digits.len() <= 19).then(|| digits.iter().try_fold(0, add))?
}

fn scaled_fraction(text: &[u8], unit: Unit, is_detected: bool) -> Option<i64> {
    let text = str::from_utf8(text).ok()?;
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    // A spreadsheet saves 1709251234567 as 1.70925E+12, and the time is lost.
    let is_rounded = is_detected && mantissa.len() < text.len() && digits().count() <= 6;
    if is_rounded || !digits().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let kept = digits().take(24);
    let places = whole.len() as i64 - kept.clone().count() as i64;
    let value = kept.fold(0, |value: i128, digit| {
        value * 10 + i128::from(digit - b'0')
    });
    let (value, shift) = match unit {
        Unit::Microseconds(unit) => (value * i128::from(unit), 0),
        Unit::Nanosecond => (value, -3),
    };
    let power = i64::from(exponent.parse::<i8>().ok()?) + places + shift;
    let scale = 10_i128.checked_pow(power.unsigned_abs().try_into().ok()?)?;
    match power {
        ..0 => (value / scale).try_into().ok(),
        _ => value.checked_mul(scale)?.try_into().ok(),
    }
}

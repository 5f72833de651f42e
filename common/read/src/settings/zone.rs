//! A time zone, between wall clocks and instants. Both are microseconds since 1970.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use crate::cell::offset_seconds;

/// A zone of the IANA database, or a fixed offset.
#[derive(Debug, Clone)]
pub struct Zone {
    name: String,
    rules: Rules,
}

#[derive(Debug, Clone)]
enum Rules {
    Fixed { microseconds: i64 },
    Changing(TimeZone),
}

/// The instants at which a zone's clocks show some time.
pub(crate) enum Instants {
    Once(i64),
    /// The clocks went back, and showed it twice.
    Twice(i64, i64),
    /// The clocks went forward, and skipped it.
    Never,
}

stored_as_text!(
    Zone,
    "a time zone, such as \"UTC\", \"Europe/Paris\" or \"+05:30\""
);

impl Zone {
    /// What the zone's clocks show at an instant.
    pub fn local(&self, instant: i64) -> i64 {
        instant.saturating_add(match &self.rules {
            Rules::Fixed { microseconds } => *microseconds,
            Rules::Changing(zone) => microseconds(zone.to_offset(timestamp(instant))),
        })
    }

    #[inline]
    pub(crate) fn instants(&self, wall: i64) -> Instants {
        let zone = match &self.rules {
            Rules::Fixed { microseconds } => return Instants::Once(wall - microseconds),
            Rules::Changing(zone) => zone,
        };
        let at = |offset| wall - microseconds(offset);
        match zone
            .to_ambiguous_timestamp(Offset::UTC.to_datetime(timestamp(wall)))
            .offset()
        {
            AmbiguousOffset::Unambiguous { offset } => Instants::Once(at(offset)),
            AmbiguousOffset::Fold { before, after } => Instants::Twice(at(before), at(after)),
            AmbiguousOffset::Gap { .. } => Instants::Never,
        }
    }

    /// Whether the clocks went back within `distance` of any of these instants.
    pub(crate) fn has_setback_near(&self, instants: &[i64], distance: i64) -> bool {
        let Rules::Changing(zone) = &self.rules else {
            return false;
        };
        let (Some(&first), Some(&last)) = (instants.iter().min(), instants.iter().max()) else {
            return false;
        };
        let changes = zone.following(timestamp(first - distance));
        let changes = changes.map(|change| (change.timestamp().as_microsecond(), change.offset()));
        let setbacks: Vec<_> = changes
            .take_while(|&(at, _)| at <= last + distance)
            .filter(|&(at, offset)| offset < zone.to_offset(timestamp(at - 1)))
            .map(|(at, _)| at)
            .collect();
        let is_near = |&instant: &i64| {
            let next = setbacks.partition_point(|&at| at < instant - distance);
            setbacks
                .get(next)
                .is_some_and(|&at| at <= instant + distance)
        };
        !setbacks.is_empty() && instants.iter().any(is_near)
    }

    /// Whether the zone's time goes by this abbreviation at an instant.
    pub(crate) fn is_called(&self, abbreviation: &str, instant: i64) -> bool {
        matches!(&self.rules, Rules::Changing(zone)
            if zone.to_offset_info(timestamp(instant)).abbreviation() == abbreviation)
    }
}

fn microseconds(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * 1_000_000
}

/// Offsets change on whole seconds.
fn timestamp(microseconds: i64) -> Timestamp {
    let nearest = if microseconds < 0 {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    };
    Timestamp::from_second(microseconds.div_euclid(1_000_000)).unwrap_or(nearest)
}

impl Default for Zone {
    fn default() -> Self {
        Zone {
            name: "UTC".to_owned(),
            rules: Rules::Fixed { microseconds: 0 },
        }
    }
}

impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl FromStr for Zone {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let rules = match offset_seconds(name) {
            Some(seconds) => Rules::Fixed {
                microseconds: seconds * 1_000_000,
            },
            // The bundled rules, so that every machine reads the same instants.
            None => {
                let zones = jiff::tz::TimeZoneDatabase::bundled();
                Rules::Changing(zones.get(name).map_err(|_| {
                    let names = zones.available().map(|name| name.to_string());
                    let example = portent_pattern::nearest(name, names);
                    let example = example.as_deref().unwrap_or("Europe/Paris");
                    format!("{name:?} is not a time zone such as {example:?} or \"+05:30\"")
                })?)
            }
        };
        Ok(Zone {
            name: name.to_owned(),
            rules,
        })
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

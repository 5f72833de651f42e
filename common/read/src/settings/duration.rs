//! A length of time as settings write it: `"30min"`, `"1h 30min"`, `"1.5s"`.

use std::fmt;
use std::str::FromStr;

use portent_pattern::internal::duration::{LONGEST, SECOND, UNITS, microseconds};

/// A whole number of microseconds, above zero. A day is always 24 hours.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration(i64);

stored_as_text!(
    Duration,
    "a duration with its unit, such as \"30s\", \"10min\", \"6h\" or \"1d\""
);

impl Duration {
    /// Its length in microseconds.
    pub fn microseconds(self) -> i64 {
        self.0
    }

    /// Its length in seconds.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / SECOND as f64
    }
}

impl From<Duration> for std::time::Duration {
    fn from(duration: Duration) -> Self {
        Self::from_micros(duration.0.unsigned_abs())
    }
}

impl FromStr for Duration {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match microseconds(text) {
            None => Err(format!(
                "{text:?} is not a duration: write a number and a unit \
                 (us, ms, s, min, h, d or w), such as \"30min\""
            )),
            Some(0) => Err(format!("{text:?} is too short: a duration is at least 1us")),
            Some(sum) if sum > LONGEST => Err(format!("{text:?} is longer than 10,000 years")),
            Some(sum) => Ok(Duration(sum)),
        }
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [_weeks, larger @ .., smallest] = &UNITS;
        let (unit, names) = larger
            .iter()
            .find(|(unit, _)| self.0 % unit == 0)
            .unwrap_or(smallest);
        write!(f, "{}{}", self.0 / unit, names[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_and_print() {
        for (text, printed) in [
            ("30min", "30min"),
            ("60s", "1min"),
            ("1h 30m", "90min"),
            ("1.5 seconds", "1500ms"),
            ("2w", "14d"),
            ("7us", "7us"),
        ] {
            assert_eq!(text.parse::<Duration>().unwrap().to_string(), printed);
        }
    }

    #[test]
    fn what_is_no_duration_is_refused() {
        for text in [
            "",
            "30",
            "min",
            "-1s",
            "0s",
            "1M",
            "1month",
            "1h30",
            "1..s",
            "99999999999w",
        ] {
            assert!(text.parse::<Duration>().is_err(), "{text}");
        }
    }
}

//! What is wrong with a setting, and where. Whoever holds the experiment file turns it into a snippet.

use std::fmt;
use std::ops::Range;

/// An error or a warning about one setting of the experiment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// The path of the setting, such as `["pattern", "features", "0"]`.
    pub setting: Vec<String>,
    /// The bytes to blame inside the setting's string value, if not all of it.
    pub span: Option<Range<usize>>,
    /// What is wrong.
    pub message: String,
    /// The way out.
    pub help: Option<String>,
}

impl Problem {
    /// A problem with the whole of a setting.
    pub fn new(setting: &[&str], message: impl Into<String>) -> Problem {
        Problem {
            setting: setting.iter().map(|&part| part.to_owned()).collect(),
            span: None,
            message: message.into(),
            help: None,
        }
    }

    /// Blames only these bytes of the setting.
    #[must_use]
    pub fn at(mut self, span: Range<usize>) -> Problem {
        self.span = Some(span);
        self
    }

    /// Adds the way out.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Problem {
        self.help = Some(help.into());
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.setting.is_empty() {
            write!(f, "{}: ", self.setting.join("."))?;
        }
        f.write_str(&self.message)?;
        match &self.help {
            Some(help) => write!(f, " ({help})"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Problem {}

/// The candidate that `name` is most likely a slip for: a few edits away, whatever the case, or
/// else one that begins with it or that it begins with.
///
/// ```
/// assert_eq!(portent_pattern::nearest("sped", ["lon", "speed"]), Some("speed"));
/// assert_eq!(portent_pattern::nearest("speed", ["SpeedOverGround"]), Some("SpeedOverGround"));
/// assert_eq!(portent_pattern::nearest("colour", ["lon", "speed"]), None);
/// ```
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    // Edit distance is quadratic, and nobody mistypes a name this long.
    const LONGEST: usize = 200;
    if name.len() > LONGEST {
        return None;
    }
    let name = name.to_lowercase();
    let length = name.chars().count();
    let distance = |candidate: &str| {
        if candidate.len() > LONGEST {
            return None;
        }
        let candidate = candidate.to_lowercase();
        let edits = strsim::osa_distance(&name, &candidate);
        let is_slip = edits <= length.div_ceil(3) && edits < length.max(candidate.chars().count());
        let is_abbreviation = length.min(candidate.len()) >= 3
            && (candidate.starts_with(&name) || name.starts_with(&candidate));
        (is_slip || is_abbreviation).then_some(edits)
    };
    candidates
        .into_iter()
        .filter_map(|candidate| Some((distance(candidate.as_ref())?, candidate)))
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

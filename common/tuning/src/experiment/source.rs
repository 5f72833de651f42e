//! The text that an experiment came from, kept so that any later fault can point at it.

use portent_failure::Failure;
use portent_failure::Snippet;
use portent_pattern::Problem;
use regex::{Captures, Regex};
use serde_json::{Value, json};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::overrides::Override;
use super::plain::plain;
use super::{File, position};

pub struct Source {
    name: String,
    text: String,
    overrides: Vec<Override>,
    /// The setting that each override went to.
    overridden: Vec<Vec<String>>,
}

impl Source {
    pub fn new(name: &str, text: String, overrides: Vec<Override>) -> Self {
        Self {
            name: name.to_owned(),
            text: with_plain_spaces(text),
            overrides,
            overridden: Vec::new(),
        }
    }

    pub fn decode(&mut self) -> Result<File, Failure> {
        let mut written = self.parse()?;
        let has_default_study = written.get("study").is_none();
        if has_default_study {
            written["study"] = json!([{}]);
        }
        // The fault of an override that is being tried as bare text, to report if that is no better.
        let mut as_toml: Option<(usize, Failure)> = None;
        loop {
            let mut values = written.clone();
            let applied = self.overrides.iter().map(|each| each.apply(&mut values));
            self.overridden = applied.collect::<Result<_, _>>()?;
            let problem = match File::decode(&values) {
                Ok(file) => {
                    return Ok(File {
                        has_default_study,
                        ..file
                    });
                }
                Err(problem) => problem,
            };
            let failure = self.blame(&problem);
            match (self.override_of(&problem.setting), as_toml) {
                (Some(index), Some((tried, first))) if index == tried => return Err(first),
                (Some(index), _) if self.overrides[index].fall_back_to_text() => {
                    as_toml = Some((index, failure));
                }
                _ => return Err(failure),
            }
        }
    }

    pub fn blame(&self, problem: &Problem) -> Failure {
        let failure = match self.snippet(problem) {
            Some(snippet) => Failure::input(&problem.message).at(snippet),
            None => {
                let flag = problem
                    .setting
                    .first()
                    .filter(|first| first.starts_with("--"));
                Failure::input(format_args!(
                    "{}: {}",
                    flag.unwrap_or(&self.name),
                    problem.message
                ))
            }
        };
        failure.help_if_any(problem.help.as_ref())
    }

    fn parse(&self) -> Result<Value, Failure> {
        let table: toml::Table = self.text.parse().map_err(|error: toml::de::Error| {
            let span = error.span().unwrap_or_default();
            let failure = Failure::input(format_args!("this is not TOML: {}", error.message()));
            failure.at(self.in_file(span))
        })?;
        plain(table.into(), &mut Vec::new()).map_err(|problem| self.blame(&problem))
    }

    /// The last override that holds this setting.
    fn override_of(&self, setting: &[String]) -> Option<usize> {
        self.overridden
            .iter()
            .rposition(|path| setting.starts_with(path))
    }

    fn snippet(&self, problem: &Problem) -> Option<Snippet> {
        let Problem { setting, span, .. } = problem;
        if let Some(index) = self.override_of(setting) {
            let below = &setting[self.overridden[index].len()..];
            return Some(match span {
                Some(position::KEY) if below.is_empty() => self.overrides[index].snippet(),
                _ => self.overrides[index].snippet_of(below, span.clone()),
            });
        }
        let root = Spanned::new(
            0..0,
            DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner()),
        );
        let written = position::find(&self.text, &root, setting, span.clone());
        let around_override = || {
            self.overridden
                .iter()
                .rposition(|path| path.starts_with(setting))
        };
        match written {
            _ if setting.is_empty() => None,
            Some(span) => Some(self.in_file(span)),
            None => Some(self.overrides[around_override()?].snippet()),
        }
    }

    fn in_file(&self, span: std::ops::Range<usize>) -> Snippet {
        Snippet {
            origin: self.name.clone(),
            text: self.text.clone(),
            span,
        }
    }
}

/// Text that was pasted from a web page or a word processor has no-break and invisible spaces,
/// which TOML does not know. Inside a string they are the user's own, and stay.
fn with_plain_spaces(text: String) -> String {
    const STRING_OR_COMMENT: &str =
        r#""{3}(?s:\\.|[^\\])*?"{3,5}|'{3}(?s:.)*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#.*"#;
    let is_odd = |c: char| !c.is_ascii() && (c.is_whitespace() || c == '\u{200b}');
    if !text.contains(is_odd) {
        return text;
    }
    let tokens = Regex::new(&format!(r"({STRING_OR_COMMENT})|[\p{{Zs}}\u200b]"))
        .expect("a valid expression");
    let plain = |found: &Captures| found.get(1).map_or(" ", |kept| kept.as_str()).to_owned();
    tokens.replace_all(&text, plain).into_owned()
}

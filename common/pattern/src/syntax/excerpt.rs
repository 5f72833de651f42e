//! Where in the experiment something was written.

use std::ops::Range;

use crate::Problem;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting<'a> {
    Define(&'a str),
    Filter,
    Match,
    Feature(usize),
    Input(usize),
    Ends,
    When,
    Order,
    Unique,
    Late(&'a str),
    /// The `on` of this lookup.
    On(&'a str),
    /// The `on` of a workflow's step.
    Step(&'a str, usize),
    Per(&'a str),
    Always(usize),
    Never(usize),
    /// The command line's `--columns`.
    Columns,
}

impl Setting<'_> {
    pub(crate) fn path(self) -> Vec<String> {
        let owned = |parts: &[&str]| parts.iter().map(|&part| part.to_owned()).collect();
        match self {
            Setting::Define(name) => owned(&["define", name]),
            Setting::Filter => owned(&["data", "filter"]),
            Setting::Match => owned(&["pattern", "match"]),
            Setting::Feature(index) => owned(&["pattern", "features", &index.to_string()]),
            Setting::Input(index) => owned(&["model", "inputs", &index.to_string()]),
            Setting::Ends => owned(&["data", "ends"]),
            Setting::When => owned(&["timer", "when"]),
            Setting::Order => owned(&["data", "order"]),
            Setting::Unique => owned(&["data", "unique"]),
            Setting::Late(name) => owned(&["data", "late", name]),
            Setting::On(lookup) => owned(&["lookup", lookup, "on"]),
            Setting::Step(name, index) => {
                owned(&["workflow", name, "steps", &index.to_string(), "on"])
            }
            Setting::Per(name) => owned(&["workflow", name, "per"]),
            Setting::Always(index) => owned(&["constraint", &index.to_string(), "always"]),
            Setting::Never(index) => owned(&["constraint", &index.to_string(), "never"]),
            Setting::Columns => owned(&["--columns"]),
        }
    }
}

/// Some bytes of a setting's value.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Excerpt<'a> {
    pub(crate) setting: Setting<'a>,
    value: &'a str,
    start: usize,
    end: usize,
}

impl<'a> Excerpt<'a> {
    pub(crate) fn whole(setting: Setting<'a>, value: &'a str) -> Excerpt<'a> {
        Excerpt {
            setting,
            value,
            start: 0,
            end: value.len(),
        }
    }

    /// Other bytes of the same value.
    pub(crate) fn at(self, span: Range<usize>) -> Excerpt<'a> {
        Excerpt {
            start: span.start,
            end: span.end,
            ..self
        }
    }

    /// The bytes from the start of this excerpt to the end of `last`.
    pub(crate) fn through(self, last: Excerpt) -> Excerpt<'a> {
        self.at(self.start..last.end)
    }

    pub(crate) fn span(self) -> Range<usize> {
        self.start..self.end
    }

    pub(crate) fn text(self) -> &'a str {
        &self.value[self.span()]
    }

    /// The value up to where this excerpt starts.
    pub(crate) fn text_before(self) -> &'a str {
        &self.value[..self.start]
    }

    pub(crate) fn quoted(self) -> String {
        quoted(self.text())
    }

    pub(crate) fn problem(self, message: impl Into<String>) -> Problem {
        Problem {
            setting: self.setting.path(),
            span: Some(self.span()),
            message: message.into(),
            help: None,
        }
    }
}

/// The setting decides the value, which may be long, so that is not compared.
impl PartialEq for Excerpt<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.span() == other.span() && self.setting == other.setting
    }
}

/// Users' text for a message: in backticks, on one line, and cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let mut characters = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .flat_map(|word| [" ", word])
        .skip(1)
        .flat_map(str::chars);
    let shown: String = characters.by_ref().take(LONGEST).collect();
    let rest = if characters.next().is_some() {
        "…"
    } else {
        ""
    };
    format!("`{shown}{rest}`")
}

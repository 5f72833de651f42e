//! The experiment file's tables as they are written, and plain words for what does not fit them.

use std::collections::BTreeMap;

use portent_events::DefineTable;
use portent_events::internal::{
    AreaTable, ConstraintTable, DataSettings, Horizon, LookupTable, PatternSettings, TimerTable,
    WorkflowTable,
};
use portent_pattern::Problem;
use portent_pattern::internal::has_names_or_times;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::model::ModelTable;
use super::space::SpaceTable;
use super::study::StudyTable;
use super::{AdaptTable, ScoreTable, Split, ValidationTable, position, suggestion};

/// What to forecast, in which data, and how to search for the best forecaster.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Portent experiment")]
pub struct File {
    /// Names the results folder, and fills the `experiment` column of every table.
    pub(super) name: String,
    pub(super) data: DataSettings,
    /// Named expressions. They may use each other, in any order.
    #[serde(default)]
    pub(super) define: DefineTable,
    pub(super) pattern: PatternSettings,
    /// Tables that lend their columns to events.
    #[serde(default)]
    pub(super) lookup: BTreeMap<String, LookupTable>,
    /// Named outlines from GeoJSON files.
    #[serde(default)]
    pub(super) areas: BTreeMap<String, AreaTable>,
    pub(super) timer: Option<TimerTable>,
    /// The order in which the domain lets events come.
    #[serde(default)]
    pub(super) workflow: BTreeMap<String, WorkflowTable>,
    /// The domain's other rules.
    #[serde(default)]
    pub(super) constraint: Vec<ConstraintTable>,
    pub(super) model: Option<ModelTable>,
    pub(super) adapt: Option<AdaptTable>,
    #[serde(default)]
    pub(super) validation: ValidationTable,
    #[serde(default)]
    pub(super) score: ScoreTable,
    /// The values that searches may try. Each parameter is one value or a range.
    #[serde(default)]
    pub(super) space: SpaceTable,
    /// The searches to run. Without any, there is one `auto` study.
    #[serde(default)]
    pub(super) study: Vec<StudyTable>,
    /// Whether `study` only stands in for studies that the file does not have.
    #[serde(skip)]
    pub(super) has_default_study: bool,
}

impl File {
    pub(super) fn decode(values: &Value) -> Result<Self, Problem> {
        refuse_lists_for_tables(values)?;
        let mut file: Self = serde_path_to_error::deserialize(values).map_err(|error| {
            let part = |segment: &Segment| match segment {
                Segment::Seq { index } => Some(index.to_string()),
                Segment::Map { key } => Some(key.clone()),
                Segment::Enum { .. } | Segment::Unknown => None,
            };
            let setting = error.path().iter().filter_map(part).collect();
            in_plain_words(setting, &error.inner().to_string())
        })?;
        file.imply(|setting| values.pointer(setting).is_some());
        Ok(file)
    }

    /// Applies the defaults that depend on other settings.
    fn imply(&mut self, is_written: impl Fn(&str) -> bool) {
        let horizon = self.pattern.horizon;
        if horizon.events().is_none()
            || !self.data.late.is_empty()
            || self.score.alerts_per_day.is_some()
            || !self.workflow.is_empty()
            || !self.constraint.is_empty()
            || has_names_or_times(&self.pattern.r#match)
        {
            self.model.get_or_insert_default();
        }
        if self.model.is_some() && !is_written("/score/cost_weight") {
            self.score.cost_weight = 0.0;
        }
        if horizon == Horizon::End && !is_written("/validation/split") {
            self.validation.split = Split::Key;
        }
    }

    /// The checks that need no other crate.
    pub(super) fn check(&mut self) -> Result<(), Problem> {
        if self.model.is_none() {
            self.space.refuse_trees(&["space"])?;
            for (index, study) in self.study.iter_mut().enumerate() {
                study.refuse_trees(&index.to_string())?;
            }
        }
        if self.name.trim().is_empty() {
            return Err(Problem::new(&["name"], "`name` is empty"));
        }
        match (self.data.path.is_empty(), self.data.simulate.is_none()) {
            (true, true) => Err(Problem::new(&["data"], "[data] needs `path` or `simulate`")
                .help("add path = \"events.csv\", or give --data PATH")),
            (false, false) => Err(Problem::new(
                &["data", "simulate"],
                "[data] has both `path` and `simulate`",
            )
            .help("keep one of them")),
            _ => self
                .validation
                .check()
                .and_then(|()| self.score.check(self.data.has_time())),
        }
    }
}

/// Serde fills a struct from a list, in the order of its fields. So it would misread
/// `max_order = [1, 3]` as a range, where a list always lists values.
fn refuse_lists_for_tables(values: &Value) -> Result<(), Problem> {
    const TABLES: &[&str] = &[
        "data",
        "data.simulate",
        "pattern",
        "timer",
        "model",
        "adapt",
        "validation",
        "score",
        "space",
        "space.max_order",
        "space.threshold",
        "space.p_min",
        "space.gamma",
        "space.leaves",
        "space.rate",
        "space.rows_per_leaf",
        "space.input_share",
        "workflow.*",
        "workflow.*.steps.*",
        "constraint.*",
        "study.*",
        "study.*.step",
        "study.*.values",
        "study.*.stop",
    ];
    for table in TABLES {
        if let Some(path) = first_list(values, &Vec::from_iter(table.split('.'))) {
            let path = Vec::from_iter(path.iter().map(String::as_str));
            return Err(match path[..] {
                ["space", key] => Problem::new(
                    &path,
                    format!("`{key}` must be a number or a range, not a list"),
                )
                .help("write { low = …, high = … }; a sweep can list `values` in its [[study]]"),
                _ => Problem::new(&path, "expected a table, not a list"),
            });
        }
    }
    Ok(())
}

/// The path of the first list at this place, in which `*` stands for every entry.
fn first_list(value: &Value, place: &[&str]) -> Option<Vec<String>> {
    let Some((&key, rest)) = place.split_first() else {
        return value.is_array().then(Vec::new);
    };
    let entries: Vec<(String, &Value)> = match value {
        Value::Object(table) => table.iter().map(|(name, it)| (name.clone(), it)).collect(),
        Value::Array(list) => (0..).map(|at: usize| at.to_string()).zip(list).collect(),
        _ => Vec::new(),
    };
    let mut entries = entries
        .into_iter()
        .filter(|(name, _)| key == "*" || key == name);
    entries.find_map(|(name, it)| Some([vec![name], first_list(it, rest)?].concat()))
}

/// Serde speaks of fields, maps and `u64`. People wrote keys, tables and numbers.
fn in_plain_words(setting: Vec<String>, message: &str) -> Problem {
    let key = setting.iter().rfind(|part| part.parse::<usize>().is_err());
    let key = key.map_or("the experiment".to_owned(), |key| format!("`{key}`"));
    let unknown = |what: &str| {
        let (name, known) = message.strip_prefix(what)?.rsplit_once("`, expected ")?;
        let known: Vec<&str> = known.split('`').skip(1).step_by(2).collect();
        Some((name, suggestion(name, &known)))
    };
    let mismatch = || {
        let rest = message
            .strip_prefix("invalid type: ")
            .or(message.strip_prefix("invalid value: "));
        rest?.rsplit_once(", expected ")
    };
    let problem = if let Some((name, help)) = unknown("unknown field `") {
        Problem::new(&[], format!("unknown key `{name}`"))
            .at(position::KEY)
            .help(help)
    } else if let Some((name, help)) = unknown("unknown variant `") {
        Problem::new(&[], format!("{key} cannot be `{name}`")).help(help)
    } else if let Some(name) = message.strip_prefix("missing field ") {
        Problem::new(&[], format!("{key} lacks {name}")).help(format!("{name} is required: add it"))
    } else if let Some((found, expected)) = mismatch() {
        let (found, expected) = (plain_type(found), plain_type(expected));
        Problem::new(&[], format!("{key} must be {expected}, not {found}"))
    } else {
        Problem::new(&[], message)
    };
    Problem { setting, ..problem }
}

fn plain_type(name: &str) -> &str {
    match name {
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "f64" => "a number",
        "a boolean" => "true or false",
        "a string" | "string or map" => "text in quotes",
        "a sequence" | "sequence" => "a list",
        "a map" | "map" => "a table",
        _ if name.starts_with("struct ") => "a table",
        _ => ["string ", "integer ", "floating point ", "boolean "]
            .iter()
            .find_map(|kind| name.strip_prefix(kind))
            .unwrap_or(name),
    }
}

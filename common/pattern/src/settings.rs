//! What the compiler is given of an experiment.

/// The settings that hold expressions or a pattern, and those that limit what these may say.
#[derive(Debug, Clone, Default)]
pub struct Settings<'a> {
    /// Each name, with its expression.
    pub define: Vec<(&'a str, &'a str)>,
    pub filter: Option<&'a str>,
    pub ends: Option<&'a str>,
    /// The timer's `when`, if there is a timer.
    pub sets_timer: Option<&'a str>,
    pub pattern: &'a str,
    pub features: Vec<&'a str>,
    /// The model's listed inputs, if it has any inputs at all.
    pub inputs: Option<Vec<ListedInput<'a>>>,
    /// The plain names of definitions or columns whose values are printed.
    pub shown: Vec<&'a str>,
    pub order: Option<&'a str>,
    pub unique: Vec<&'a str>,
    /// Each late column, with its delay in microseconds.
    pub late: Vec<(&'a str, i64)>,
    /// The names under `[areas]`.
    pub areas: Vec<&'a str>,
    /// Each lookup's name, with the event's columns that name a row of it.
    pub lookups: Vec<(&'a str, Vec<&'a str>)>,
    pub has_time: bool,
    /// Whether a match drops the rest of its sequence.
    pub stops: bool,
    pub max_gap: Option<Bound>,
    pub reset: Option<Bound>,
    /// Whether matches may overlap.
    pub continues: bool,
    /// In microseconds.
    pub window: Option<i64>,
    pub workflows: Vec<WorkflowSettings<'a>>,
    pub constraints: Vec<ConstraintSettings<'a>>,
}

#[derive(Debug, Clone)]
pub struct WorkflowSettings<'a> {
    pub name: &'a str,
    pub start: &'a str,
    pub end: Option<&'a [String]>,
    /// `workflow.state`
    pub inside: Option<&'a str>,
    pub per: Option<&'a str>,
    pub steps: Vec<StepSettings<'a>>,
}

#[derive(Debug, Clone)]
pub struct StepSettings<'a> {
    pub from: &'a [String],
    pub on: &'a str,
    pub to: &'a str,
    /// In microseconds.
    pub within: Option<i64>,
}

#[derive(Debug, Clone)]
pub struct ConstraintSettings<'a> {
    pub name: &'a str,
    pub always: Option<&'a str>,
    pub never: Option<&'a str>,
}

/// An entry of `inputs`.
#[derive(Debug, Clone, Copy)]
pub struct ListedInput<'a> {
    pub text: &'a str,
    /// Set if no use decides its type, and the data showed it to be numbers.
    pub has_decimal_comma: Option<bool>,
}

/// A setting that cuts sequences, and so bounds the times inside one.
#[derive(Debug, Clone)]
pub struct Bound {
    /// The setting as the experiment file has it.
    pub written: String,
    pub seconds: f64,
}

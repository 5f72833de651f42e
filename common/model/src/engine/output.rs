//! What an event gives: a match, a forecast or a violation, and its line of JSON.

use portent_events::internal::Shown;
use portent_events::{Value, write_time};
use portent_forecast::Confusion;
use serde::Serialize;

use super::recent::Recent;
use crate::{Deployment, Eta, Present};

/// The ETA and the reasons take time to compute, so that is left until they are asked for.
pub struct Output<'a> {
    pub key: &'a str,
    /// None for data without times.
    pub time: Option<i64>,
    /// None for a match or a violation.
    pub forecast: Option<Forecast>,
    /// The name of the constraint that is broken.
    pub violation: Option<&'a str>,
    pub(super) deployment: &'a Deployment,
    pub(super) recent: (&'a Recent, &'a Confusion),
    pub(super) present: &'a Present,
    pub(super) shown: Shown<'a>,
}

#[derive(Clone, Copy)]
pub struct Forecast {
    pub probability: f64,
    pub positive: bool,
    /// The key's previous event did not give a positive forecast.
    pub turned_positive: bool,
}

/// What outputs hold beside their usual fields.
#[derive(Clone, Default)]
pub struct Extras {
    /// Columns or definitions, for every output.
    pub columns: Vec<String>,
    /// More of them, which are not printed.
    pub unprinted: Vec<String>,
    /// The definitions of the other models on the input. Unless this one has them too, they are missing.
    pub defined_elsewhere: Vec<String>,
    /// Whether a forecast has its reasons.
    pub explain: bool,
    /// Whether every output names its model.
    pub is_named: bool,
    /// Whether the input's other columns are read too, for a recording.
    pub records: bool,
}

impl<'a> Output<'a> {
    /// What stands between a line's content and its id, which comes last.
    const BEFORE_ID: &'static str = r#","id":""#;

    pub fn kind(&self) -> &'static str {
        match (self.forecast, self.violation) {
            (Some(_), _) => "forecast",
            (None, Some(_)) => "violation",
            (None, None) => "match",
        }
    }

    /// The experiment's name.
    pub fn model(&self) -> &'a str {
        &self.deployment.model.name
    }

    /// Whether it is the match of an earlier event, which has become known only now.
    pub fn is_delayed(&self) -> bool {
        self.kind() == "match" && self.deployment.recogniser.match_delay().is_some()
    }

    pub fn recent_mcc(&self) -> Option<f64> {
        self.recent.0.mcc(self.recent.1)
    }

    /// The event's value of one of [`Extras::unprinted`].
    pub fn unprinted(&self, index: usize) -> Value<&'a str> {
        self.extra(self.deployment.extras.columns.len() + index)
    }

    /// The event's value of one of [`Extras::columns`].
    pub fn extra(&self, index: usize) -> Value<&'a str> {
        let shown = self.deployment.shown_as[index];
        shown.map_or(Value::Missing, |column| self.shown.column(column))
    }

    /// Whether it is printed without `--all`.
    pub fn is_news(&self) -> bool {
        self.forecast.is_none_or(|f| f.turned_positive)
    }

    pub fn eta(&self) -> Option<Eta> {
        self.forecast
            .map(|_| self.deployment.predictor.eta(self.present))
    }

    /// The mean number of events until the match, if it comes within a counted horizon.
    pub fn expected_events(&self) -> Option<f64> {
        self.forecast
            .and_then(|_| self.deployment.predictor.expected_events(self.present))
    }

    /// Writes one JSON object, without a line end. The id holds only digits and dashes.
    pub fn write(&self, id: &str, line: &mut Vec<u8>) {
        self.write_content(line);
        for part in [Self::BEFORE_ID, id, "\"}"] {
            line.extend_from_slice(part.as_bytes());
        }
    }

    /// Writes what comes before the id.
    pub fn write_content(&self, line: &mut Vec<u8>) {
        line.extend_from_slice(br#"{"kind":""#);
        line.extend_from_slice(self.kind().as_bytes());
        field(line, br#"","key":"#, self.key);
        line.extend_from_slice(br#","time":""#);
        if let Some(time) = self.time {
            write_time(line, time);
        }
        line.push(b'"');
        let Deployment {
            predictor, extras, ..
        } = self.deployment;
        if let Some(name) = self.violation {
            field(line, br#","name":"#, name);
        }
        if extras.is_named {
            field(line, br#","model":"#, self.model());
        }
        if let Some((forecast, eta)) = self.forecast.zip(self.eta()) {
            field(line, br#","probability":"#, forecast.probability);
            field(line, br#","positive":"#, forecast.positive);
            field(line, br#","expected_events":"#, self.expected_events());
            field(line, br#","eta":{"unit":"#, predictor.unit());
            field(line, br#","low":"#, eta.low);
            field(line, br#","median":"#, eta.median);
            field(line, br#","high":"#, eta.high);
            line.push(b'}');
            if extras.explain {
                field(line, br#","reasons":"#, predictor.reasons(self.present));
            }
        }
        for (index, name) in extras.columns.iter().enumerate() {
            field(
                line,
                if index == 0 { br#","columns":{"# } else { b"," },
                name,
            );
            field(line, b":", self.extra(index));
        }
        line.extend((!extras.columns.is_empty()).then_some(b'}'));
    }

    /// Cuts a line into its content and its id.
    pub fn split(line: &str) -> Option<(&str, &str)> {
        let (content, id) = line.strip_suffix("\"}")?.rsplit_once('"')?;
        let before_id = Self::BEFORE_ID.trim_end_matches('"');
        Some((content.strip_suffix(before_id)?, id))
    }
}

fn field(line: &mut Vec<u8>, name: &[u8], value: impl Serialize) {
    line.extend_from_slice(name);
    serde_json::to_writer(line, &value).expect("writing to memory cannot fail");
}

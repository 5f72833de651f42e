//! `coordinator evaluate`: the objective of a run, for any outside tuner to drive through a pipe.

use std::io::{self, BufRead, Read, Write};

use portent_failure::Failure;
use portent_forecast::{Confusion, Thresholds, TooLarge, Training};
use portent_search::{Point, Range, Space};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::experiment::{Experiment, ExperimentArgs};
use crate::prepare::Prepared;

/// Far more than a configuration needs; it keeps a mistaken input from filling the memory.
const LONGEST_LINE: u64 = 1 << 16;
const PARAMETERS: [&str; 4] = ["max_order", "threshold", "p_min", "gamma"];
const EXAMPLE: &str = r#"{"max_order": 3, "threshold": 0.6, "p_min": 0.005, "gamma": 0.002}"#;

/// Cross-validate configurations from standard input, a JSON line each
///
/// Every line is answered at once with a JSON line, so another tuner can drive this through a
/// pipe. Without `threshold`, the best one is solved. A parameter that [space] fixes may be left
/// out. A line that cannot be used is answered with the status "invalid", the rest are still
/// evaluated, and the exit code is 2.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  echo '{"max_order": 3, "p_min": 0.005, "gamma": 0.002}' | coordinator evaluate experiments/maritime.toml
  coordinator evaluate experiments/cards.toml --set validation.holdout=0.2 --holdout < best.jsonl"#)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// Add each trial's `holdout_mcc`. A tuner that chooses by it spoils it
    #[arg(long)]
    holdout: bool,
}

/// A line of output, with the names of trials.parquet.
#[derive(Default, Serialize)]
struct Answer {
    trial: Option<u64>,
    max_order: Option<u32>,
    threshold: Option<f64>,
    p_min: Option<f64>,
    gamma: Option<f64>,
    status: &'static str,
    error: Option<String>,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Default, Serialize)]
struct Figures {
    tp: Option<u64>,
    fp: Option<u64>,
    tn: Option<u64>,
    r#fn: Option<u64>,
    mcc: Option<f64>,
    precision: Option<f64>,
    recall: Option<f64>,
    nodes: Option<f64>,
    work: Option<f64>,
    score: Option<f64>,
    train_seconds: Option<f64>,
    test_seconds: Option<f64>,
    holdout_mcc: Option<f64>,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let experiment = args.experiment.load()?;
    if args.holdout && experiment.validation.holdout == 0.0 {
        return Err(
            Failure::input("--holdout is given, but the experiment sets nothing aside")
                .help("add --set validation.holdout=0.2"),
        );
    }
    let prepared = Prepared::new(&experiment)?;
    for warning in prepared.warnings(&experiment) {
        let _ = writeln!(io::stderr(), "{}", Failure::input(warning).as_warning());
    }
    let objective = Objective {
        experiment,
        prepared,
        holdout: args.holdout,
    };

    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let (mut trials, mut invalid_lines) = (0, 0);
    for number in 1.. {
        let Some(line) = read_line(&mut input)? else {
            break;
        };
        let point = match line {
            Ok(text) if text.is_empty() => continue,
            line => line.and_then(|text| parse(&text, &objective.experiment.space)),
        };
        let answer = match point {
            Ok(point) => {
                trials += 1;
                objective.answer(trials, point)
            }
            Err(cause) => {
                invalid_lines += 1;
                let error = format!("standard input, line {number}: {cause}");
                portent_cli::exit_code(Err(Failure::input(&error)));
                Answer {
                    status: "invalid",
                    error: Some(error),
                    ..Answer::default()
                }
            }
        };
        writeln!(
            output,
            "{}",
            serde_json::to_string(&answer).map_err(Failure::run)?
        )?;
        output.flush()?;
    }
    match invalid_lines {
        0 => Ok(()),
        1 => Err(Failure::input("1 line was not evaluated")),
        _ => Err(Failure::input(format!(
            "{invalid_lines} lines were not evaluated"
        ))),
    }
}

struct Objective {
    experiment: Experiment,
    prepared: Prepared,
    holdout: bool,
}

impl Objective {
    fn answer(&self, trial: u64, point: Point) -> Answer {
        let asked = Answer {
            trial: Some(trial),
            max_order: Some(point.max_order),
            threshold: point.threshold,
            p_min: Some(point.p_min),
            gamma: Some(point.gamma),
            ..Answer::default()
        };
        match self.measure(point) {
            Ok((threshold, figures)) => Answer {
                status: "ok",
                threshold: Some(threshold),
                figures,
                ..asked
            },
            Err(error) => Answer {
                status: "failed",
                error: Some(error.to_string()),
                ..asked
            },
        }
    }

    fn measure(&self, point: Point) -> Result<(f64, Figures), TooLarge> {
        let Prepared {
            validator, scoring, ..
        } = &self.prepared;
        let Point {
            max_order,
            threshold,
            p_min,
            gamma,
        } = point;
        let training = Training {
            max_order,
            p_min,
            gamma,
        };
        let Range { low, high, .. } = self.experiment.space.ranges().threshold;
        let thresholds = match threshold {
            Some(threshold) => Thresholds::Given(vec![threshold]),
            None => Thresholds::Solved {
                low,
                high,
                min_precision: self.experiment.score.min_precision,
            },
        };
        let validation = validator.cross_validate(training, &thresholds)?;
        let cut = &validation.cuts[0];
        let total = cut.total();
        let holdout = if self.holdout {
            validator.holdout(training.at(cut.threshold))?
        } else {
            None
        };
        let figures = Figures {
            tp: Some(total.tp),
            fp: Some(total.fp),
            tn: Some(total.tn),
            r#fn: Some(total.fn_),
            mcc: Some(total.mcc()),
            precision: total.precision(),
            recall: total.recall(),
            nodes: Some(validation.nodes()),
            work: Some(validation.work()),
            score: Some(scoring.score(total.mcc(), validation.work(), validation.train_seconds())),
            train_seconds: Some(validation.train_seconds()),
            test_seconds: Some(validation.test_seconds()),
            holdout_mcc: holdout.as_ref().map(Confusion::mcc),
        };
        Ok((cut.threshold, figures))
    }
}

/// The next line, trimmed, or why it is not text that we read. `None` at the end of the input.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<Result<String, String>>> {
    let mut bytes = Vec::new();
    let length = input
        .by_ref()
        .take(LONGEST_LINE)
        .read_until(b'\n', &mut bytes)?;
    if length as u64 == LONGEST_LINE && !bytes.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(Err(format!(
            "it is longer than 64 KB; write one {EXAMPLE} a line"
        ))));
    }
    Ok((length > 0).then(|| match str::from_utf8(&bytes) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').trim().to_owned()),
        Err(_) => Err("it is not UTF-8".to_owned()),
    }))
}

fn parse(line: &str, space: &Space) -> Result<Point, String> {
    let fields: Map<String, Value> = serde_json::from_str(line).map_err(|error| {
        format!(
            "it is not a JSON object (see column {}); write one such as {EXAMPLE}",
            error.column().max(1)
        )
    })?;
    if let Some(key) = fields
        .keys()
        .find(|key| !PARAMETERS.contains(&key.as_str()))
    {
        return Err(match portent_pattern::nearest(key, PARAMETERS) {
            Some(near) => format!("unknown key `{key}`; did you mean `{near}`?"),
            None => format!(
                "unknown key `{key}`; the keys are {}",
                PARAMETERS.join(", ")
            ),
        });
    }
    let optional = |name: &str| match fields.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(value) => value
            .as_f64()
            .map(Some)
            .ok_or(format!("{name} must be a number, not {value}")),
    };
    let required = |name: &str, range: Range| {
        let fixed = range.is_fixed().then_some(range.low);
        optional(name)?
            .or(fixed)
            .ok_or(format!("{name} is missing; write a line such as {EXAMPLE}"))
    };
    let ranges = space.ranges();
    space
        .point(
            required("max_order", ranges.max_order)?,
            optional("threshold")?,
            required("p_min", ranges.p_min)?,
            required("gamma", ranges.gamma)?,
        )
        .map_err(|invalid| match &invalid.help {
            Some(help) => format!("{invalid}; {help}"),
            None => invalid.message,
        })
}

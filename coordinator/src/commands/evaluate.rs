//! `coordinator evaluate`: the objective of a run, for any outside tuner to drive through a pipe.

use std::io::{self, BufRead, Read, Write};

use portent_failure::Failure;
use portent_tuning::{Answer, Evaluator};
use serde_json::{Map, Value};

use super::ExperimentArgs;
use crate::terminal::Terminal;

/// Far more than a configuration needs; it keeps a mistaken input from filling the memory.
const LONGEST_LINE: u64 = 1 << 16;
const EXAMPLE: &str = Evaluator::EXAMPLE;

/// Cross-validate configurations from standard input, a JSON line each
///
/// Every line is answered at once with a JSON line, so another tuner can drive this through a
/// pipe. Without `threshold`, the best one is solved. A parameter that [space] fixes may be left
/// out, and under [model] any may. A line that cannot be used is answered with the status "invalid", the rest are still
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

pub fn run(args: Args) -> Result<(), Failure> {
    let experiment = args.experiment.load()?;
    let mut evaluator = Evaluator::new(&experiment, args.holdout, &Terminal::default())?;
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let mut invalid_lines = 0;
    for number in 1.. {
        let answer = match read_line(&mut input)? {
            None => break,
            Some(Ok(text)) if text.is_empty() => continue,
            Some(line) => line.and_then(|text| evaluator.evaluate(&parse(&text)?)),
        };
        let answer = answer.unwrap_or_else(|cause| {
            invalid_lines += 1;
            let error = format!("standard input, line {number}: {cause}");
            portent_cli::exit_code(Err(Failure::input(&error)));
            Answer::invalid(error)
        });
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

fn parse(line: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(line).map_err(|error| {
        let column = error.column().max(1);
        format!("it is not a JSON object (see column {column}); write one such as {EXAMPLE}")
    })
}

//! `coordinator backtest`: what adapting would have gained on past data.

use std::io::{self, Write};
use std::path::PathBuf;

use portent_failure::{Failure, printable};
use portent_results::adaptation::Action;
use portent_tuning::{Backtested, Options};

use super::{ExperimentArgs, MachineArgs};
use crate::terminal::{Terminal, table};

const EXAMPLES: &str = "\
Examples:
  coordinator backtest experiments/drift.toml
  coordinator backtest mine.toml --set adapt.every=1w --out results/weekly

`coordinator resume`, or the same command with the same --out, goes on after an interruption.";

/// Replay the data under the policy of [adapt], beside the first model left alone
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// The results folder [default: results/NAME/TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    machine: MachineArgs,
    /// Write no report.html
    #[arg(long)]
    no_report: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let options = Options {
        no_report: args.no_report,
        ..args.machine.options()?
    };
    let (experiment, out) = (args.experiment.load()?, args.out.as_deref());
    print(portent_tuning::backtest(
        experiment,
        out,
        &options,
        &Terminal::with_signals()?,
    )?)
}

pub fn print(Backtested { folder, backtest }: Backtested) -> Result<(), Failure> {
    let share = |value: Option<f64>| value.map_or("-".to_owned(), |value| format!("{value:.3}"));
    let totals = backtest.totals();
    let rows = ["adapted", "left alone"]
        .into_iter()
        .zip(totals)
        .map(|(name, all)| {
            let [mcc, precision, recall] =
                [Some(all.mcc()), all.precision(), all.recall()].map(share);
            [name.to_owned(), mcc, precision, recall]
        });
    let (true_, false_) = (totals[0].tp + totals[0].fn_, totals[0].tn + totals[0].fp);
    let text = format!(
        "\n{}{}: {} periods, {} forecasts, {true_} true; {} retrained, {} retuned\n\n{}\n\nResults: {}\n",
        backtest.name(),
        if backtest.is_simulated() {
            " (simulated)"
        } else {
            ""
        },
        backtest.periods.len(),
        true_ + false_,
        backtest.count(Action::Retrain),
        backtest.count(Action::Retune),
        table(["model", "MCC", "precision", "recall"], rows),
        folder.display(),
    );
    Ok(io::stdout().write_all(printable(&text).as_bytes())?)
}

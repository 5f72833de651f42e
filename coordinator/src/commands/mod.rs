//! The command line: one file for each command.

mod adapt;
mod arguments;
mod backtest;
mod check;
mod compare;
mod completions;
mod detect;
mod evaluate;
mod example;
mod import;
mod init;
mod models;
mod promote;
mod report;
mod resume;
mod rollback;
mod run;
mod schema;
mod simulate;
mod status;
mod violations;

use portent_failure::Failure;

use self::arguments::{ExperimentArgs, MachineArgs, RunArgs};

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Resume(resume::Args),
    Check(check::Args),
    Detect(detect::Args),
    Violations(violations::Args),
    Evaluate(evaluate::Args),
    Report(report::Args),
    Compare(compare::Args),
    Backtest(backtest::Args),
    Adapt(adapt::Args),
    Models(models::Args),
    Promote(promote::Args),
    Rollback(rollback::Args),
    Status(status::Args),
    Init(init::Args),
    Example(example::Args),
    Import(import::Args),
    Simulate(simulate::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Resume(args) => resume::run(args),
            Self::Check(args) => check::run(args),
            Self::Detect(args) => detect::run(args),
            Self::Violations(args) => violations::run(args),
            Self::Evaluate(args) => evaluate::run(args),
            Self::Report(args) => report::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Backtest(args) => backtest::run(args),
            Self::Adapt(args) => adapt::run(args),
            Self::Models(args) => models::run(args),
            Self::Promote(args) => promote::run(args),
            Self::Rollback(args) => rollback::run(args),
            Self::Status(args) => status::run(args),
            Self::Init(args) => init::run(args),
            Self::Example(args) => example::run(args),
            Self::Import(args) => import::run(args),
            Self::Simulate(args) => simulate::run(args),
            Self::Schema(args) => schema::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}

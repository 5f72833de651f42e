//! Internal to Portent. `report.html`: one self-contained page, made from a results folder alone.
//!
//! From the folder come the `numbers`, which the `sections` put into words and `draw`. Nothing is
//! read from the data, and nothing is trained. `scripts/sql/` computes the same numbers
//! independently, and a test holds the two together.

mod backtest;
mod draw;
mod numbers;
mod page;
mod sections;
mod text;
mod verdict;

use std::path::{Path, PathBuf};

use portent_failure::Failure;
use portent_results::backtest::Backtest;
use portent_results::folder::{REPORT, replace, resume_command};

/// Writes the page into the results folder, and returns its path.
pub fn render(folder: &Path) -> Result<PathBuf, Failure> {
    let page = match Backtest::read(folder)? {
        None => sections::page(&numbers::Run::read(folder)?),
        Some(backtest) if backtest.periods.is_empty() => {
            return Err(Failure::input("this backtest is not complete")
                .help(format_args!("go on with `{}`", resume_command(folder))));
        }
        Some(backtest) => backtest::page(&backtest),
    };
    let path = folder.join(REPORT);
    replace(&path, page.0.as_bytes())?;
    Ok(path)
}

/// How good the forecaster is, in the page's own sentences, a line each. It is `None` if the run
/// kept no record of its forecasts.
pub fn verdict(folder: &Path) -> Result<Option<String>, Failure> {
    let run = numbers::Run::without_tables(folder)?;
    let verdict = |(_, usefulness): &(_, _)| verdict::Verdict::of(usefulness, &run);
    Ok(run.forecaster.as_ref().map(|found| verdict(found).text()))
}

//! The progress bar that shows on a terminal while the data is read.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Most files are read before a bar would be of use, and one that flashes by only distracts.
const DELAY: Duration = Duration::from_millis(200);

pub struct ReadingBar(ProgressBar);

impl ReadingBar {
    pub fn new() -> Self {
        Self(ProgressBar::no_length().with_finish(ProgressFinish::AndClear))
    }

    /// `of` is 0 where the size is not known.
    pub fn show(&self, read: u64, of: u64) {
        let bar = &self.0;
        if bar.elapsed() < DELAY {
            return;
        }
        if bar.length() != Some(of) {
            let template = match of {
                0 => "reading {spinner} {decimal_bytes}",
                _ => "reading {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
            };
            bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
            bar.set_length(of);
        }
        bar.set_position(read);
    }
}

//! Which forecasts to train on, where there are more than training can take.

use super::Task;
use super::truths::{Truth, Truths};

/// More rows than this add little accuracy, and every trial would pay for them.
const MOST_ROWS: usize = 200_000;
/// While the table is built, each cell takes four bytes.
const MOST_CELLS: usize = 100_000_000;

/// Training took only some of the forecasts, and gave them weights to stand for the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Sampled {
    pub rows: u64,
    pub of: u64,
}

pub(super) struct Sample {
    /// For each event, whether it is a row.
    is_row: Vec<bool>,
    /// The shares of the false and of the true forecasts that are drawn.
    shares: [f64; 2],
    pub sampled: Option<Sampled>,
}

impl Sample {
    /// The rarer truth keeps all its forecasts, unless they alone would fill half the table.
    pub fn draw(task: &Task, truths: &Truths, inputs: usize) -> Self {
        let forecasts = (task.training_events())
            .map(|event| (event, truths.truth(event)))
            .filter(|&(_, truth)| truth != Truth::NoForecast);
        let mut counts = [0, 0];
        (forecasts.clone()).for_each(|(_, truth)| counts[usize::from(truth != Truth::False)] += 1);
        let room = MOST_ROWS.min(MOST_CELLS / inputs.max(1));
        let share = |own: usize, other: usize| {
            ((room - other.min(room / 2)) as f64 / own.max(1) as f64).min(1.0)
        };
        let mut sample = Self {
            is_row: vec![false; task.dataset.events.len()],
            shares: [share(counts[0], counts[1]), share(counts[1], counts[0])],
            sampled: None,
        };

        // Alerts are counted where a forecast turns positive, so the one before it is a row too.
        let mut previous = vec![None; task.dataset.key_of_sequence.len()];
        let mut rows = 0;
        for (event, truth) in forecasts {
            let before = previous[task.dataset.events[event].sequence as usize].replace(event);
            if sample.weight(event, truth) > 0.0 {
                rows += 1;
                sample.is_row[event] = true;
                if let Some(before) = before {
                    sample.is_row[before] = true;
                }
            }
        }
        let of = (counts[0] + counts[1]) as u64;
        sample.sampled = (rows < of).then_some(Sampled { rows, of });
        sample
    }

    pub fn is_row(&self, event: usize) -> bool {
        self.is_row[event]
    }

    /// How many forecasts this one stands for, which is none unless it was drawn.
    pub fn weight(&self, event: usize, truth: Truth) -> f32 {
        let share = self.shares[usize::from(truth != Truth::False)];
        // Multiples of the golden ratio fall evenly, and in step with no cycle of the data.
        let draw = (event as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11;
        match (draw as f64) < share * (1_u64 << 53) as f64 {
            true => (1.0 / share) as f32,
            false => 0.0,
        }
    }
}

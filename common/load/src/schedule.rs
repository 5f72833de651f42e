//! When each event is due. It is all fixed before the first is sent, so no target can slow it.

use std::ops::Range;
use std::time::Duration;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::plan::{Phase, Rate};

pub struct Schedule {
    /// When each event is due, counted from the start. The times never fall.
    pub due: Vec<Duration>,
    pub phases: Vec<Stretch>,
}

/// A phase's share of the schedule.
pub struct Stretch {
    pub events: Range<usize>,
    pub time: Range<Duration>,
}

impl Schedule {
    pub fn new(phases: &[Phase], seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut schedule = Self {
            due: Vec::new(),
            phases: Vec::new(),
        };
        for phase in phases {
            let (first, start) = (schedule.due.len(), schedule.length());
            let length = Duration::from(phase.duration);
            let offsets = offsets(phase, &mut random).into_iter();
            let due = offsets.map(|seconds| start + Duration::from_secs_f64(seconds).min(length));
            schedule.due.extend(due);
            schedule.phases.push(Stretch {
                events: first..schedule.due.len(),
                time: start..start + length,
            });
        }
        schedule
    }

    pub fn length(&self) -> Duration {
        self.phases.last().map_or(Duration::ZERO, |p| p.time.end)
    }
}

/// When the events of a phase are due, in seconds since its start.
fn offsets(phase: &Phase, random: &mut ChaCha8Rng) -> Vec<f64> {
    let seconds = phase.duration.seconds();
    if let Rate::Poisson { poisson: rate } = phase.rate {
        let mut now = 0.0;
        let next = || {
            let uniform = ((random.next_u64() >> 11) + 1) as f64 / (1u64 << 53) as f64;
            now -= libm::log(uniform) / rate;
            now
        };
        return std::iter::repeat_with(next)
            .take_while(|&now| now < seconds)
            .collect();
    }
    // Event n is due when the area under the rate, from·t + slope·t²/2, reaches n + ½. This form
    // of the root also holds for a slope of 0.
    let [from, to] = phase.rate.ends();
    let slope = (to - from) / seconds;
    let due = |n| {
        let area = n as f64 + 0.5;
        2.0 * area / (from + (from * from + 2.0 * slope * area).max(0.0).sqrt())
    };
    (0..phase.events().round() as usize).map(due).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedule(rates: &[Rate], seed: u64) -> Schedule {
        let phase = |&rate| Phase {
            name: None,
            duration: "4s".parse().unwrap(),
            rate,
        };
        Schedule::new(&rates.iter().map(phase).collect::<Vec<_>>(), seed)
    }

    #[test]
    fn each_second_has_the_events_that_its_rate_asks_for() {
        let ramp = |from, to| Rate::Ramp { from, to };
        let idle = [Rate::Constant(0.0), Rate::Poisson { poisson: 0.0 }];
        let rates = [Rate::Constant(7.0), ramp(0.0, 80.0), ramp(80.0, 0.0)];
        let schedule = schedule(&[&rates[..], &idle].concat(), 1);
        let mut counts = [0; 20];
        for due in &schedule.due {
            counts[due.as_secs() as usize] += 1;
        }
        assert_eq!(counts[..12], [7, 7, 7, 7, 10, 30, 50, 70, 70, 50, 30, 10]);
        assert_eq!(counts[12..], [0; 8]);
        assert!(schedule.due.is_sorted());
        assert_eq!(schedule.phases[1].events, 28..188);
    }

    #[test]
    fn poisson_gaps_are_exponential_and_follow_the_seed() {
        let due = |seed| schedule(&[Rate::Poisson { poisson: 10_000.0 }], seed).due;
        let first = due(1);
        assert!(first.len().abs_diff(40_000) < 800, "{}", first.len());
        let is_long = |pair: &&[Duration]| pair[1] - pair[0] > Duration::from_micros(100);
        let long = first.windows(2).filter(is_long).count() as f64 / first.len() as f64;
        assert!((long - libm::exp(-1.0)).abs() < 0.01, "{long}");
        assert!(first == due(1) && first != due(2));
    }
}

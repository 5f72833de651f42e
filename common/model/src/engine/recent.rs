//! The truths that became known lately, as the difference between the totals now and back then.

use std::collections::VecDeque;
use std::str::FromStr;

use portent_events::Duration;
use portent_forecast::Confusion;

/// The totals are noted this many times along the reach, which is as exact as it gets.
const MARKS: i64 = 1000;

/// How far back the recent truths go.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reach {
    Truths(u32),
    Time(Duration),
}

impl Default for Reach {
    fn default() -> Self {
        Self::Truths(10_000)
    }
}

impl FromStr for Reach {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text.parse(), text.parse()) {
            (Ok(truths @ 1..), _) => Ok(Self::Truths(truths)),
            (Err(_), Ok(duration)) => Ok(Self::Time(duration)),
            _ => Err("give a duration such as 3d, or a number of truths above 0"),
        }
    }
}

pub(super) struct Recent {
    reach: Reach,
    /// How far the stream had come, in truths or in time, and the totals then. The oldest comes
    /// first, and is the last one that lies outside the reach.
    marks: VecDeque<(i64, Confusion)>,
    /// Where the next mark is due.
    due: i64,
}

impl Recent {
    /// The truths among `totals` do not count.
    pub fn new(reach: Reach, totals: Confusion) -> Self {
        Self {
            reach,
            marks: VecDeque::from([(i64::MIN, totals)]),
            due: i64::MIN,
        }
    }

    #[inline]
    pub fn update(&mut self, totals: &Confusion, time: Option<i64>) {
        let truths = totals.tp + totals.fp + totals.tn + totals.fn_;
        let (now, length) = match self.reach {
            Reach::Truths(length) => (truths as i64, length.into()),
            Reach::Time(length) => (time.unwrap_or(i64::MIN), length.microseconds()),
        };
        if now >= self.due {
            self.mark(now, length, totals);
        }
    }

    #[cold]
    fn mark(&mut self, now: i64, length: i64, totals: &Confusion) {
        self.due = now.saturating_add((length / MARKS).max(1));
        self.marks.push_back((now, *totals));
        let start = now.saturating_sub(length);
        while self.marks.get(1).is_some_and(|mark| mark.0 <= start) {
            self.marks.pop_front();
        }
    }

    pub fn confusion(&self, totals: &Confusion) -> Confusion {
        let before = self.marks[0].1;
        Confusion {
            tp: totals.tp - before.tp,
            fp: totals.fp - before.fp,
            tn: totals.tn - before.tn,
            fn_: totals.fn_ - before.fn_,
        }
    }

    /// It says nothing until some forecasts have come true, and some have not.
    pub fn mcc(&self, totals: &Confusion) -> Option<f64> {
        let recent = self.confusion(totals);
        (recent.tp + recent.fn_ > 0 && recent.fp + recent.tn > 0).then(|| recent.mcc())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(portent_testing::seeded!(32))]

        #[test]
        fn a_short_reach_covers_exactly_the_latest_truths(
            truths in prop::collection::vec((any::<bool>(), any::<bool>(), 1..4_i64), 1..200),
        ) {
            for reach in ["20", "20s"].map(|text| text.parse().unwrap()) {
                let mut totals = Confusion::default();
                let (mut recent, mut times) = (Recent::new(reach, totals), vec![0]);
                for &(positive, truth, gap) in &truths {
                    times.push(times[times.len() - 1] + gap * 1_000_000);
                    totals.record(positive, truth);
                    recent.update(&totals, times.last().copied());
                }
                let mut expected = Confusion::default();
                for (at, &(positive, truth, _)) in truths.iter().enumerate() {
                    if match reach {
                        Reach::Truths(_) => at + 20 >= truths.len(),
                        Reach::Time(_) => times[at + 1] > times[truths.len()] - 20_000_000,
                    } {
                        expected.record(positive, truth);
                    }
                }
                prop_assert_eq!(recent.confusion(&totals), expected);
            }
        }
    }
}

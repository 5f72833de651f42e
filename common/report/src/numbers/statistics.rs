//! Summaries over seeds and over groups of forecasts, and how sure they are.

use portent_forecast::Confusion;

/// The normal distribution holds 95% within this many deviations.
const Z: f64 = 1.959_964;

/// Some values, in rising order.
pub struct Sample(Vec<f64>);

pub struct Interval {
    pub low: f64,
    pub high: f64,
    pub confidence: f64,
}

impl Sample {
    /// None without values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_unstable_by(f64::total_cmp);
        (!values.is_empty()).then_some(Self(values))
    }

    pub fn size(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn count(&self, condition: impl Fn(f64) -> bool) -> u64 {
        self.0.iter().filter(|&&value| condition(value)).count() as u64
    }

    /// Interpolated between neighbours, as SQL's `quantile_cont` is.
    pub fn quantile(&self, share: f64) -> f64 {
        let place = share * (self.0.len() - 1) as f64;
        let (below, above) = (self.0[place as usize], self.0[place.ceil() as usize]);
        below + (above - below) * place.fract()
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The sign test's interval, which assumes nothing of the distribution: the narrowest pair of
    /// ranks with 95% confidence. Five values reach 93.75%, and fewer give no interval.
    pub fn median_interval(&self) -> Option<Interval> {
        let size = self.0.len();
        let log_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
        let both_tails = |below: usize| {
            let ways = log_factorial(size) - log_factorial(below) - log_factorial(size - below);
            2.0 * libm::exp(ways - size as f64 * std::f64::consts::LN_2)
        };
        let (mut rank, mut risk) = (0, both_tails(0));
        while size >= FEWEST_FOR_AN_INTERVAL && risk + both_tails(rank + 1) <= 0.05 {
            rank += 1;
            risk += both_tails(rank);
        }
        let (low, high) = (self.0[rank], self.0[size - 1 - rank]);
        (size >= FEWEST_FOR_AN_INTERVAL).then_some(Interval {
            low,
            high,
            confidence: 1.0 - risk,
        })
    }
}

const FEWEST_FOR_AN_INTERVAL: usize = 5;

/// The median of values that each come with how often they occur.
pub fn median_of_repeats(repeats: impl Iterator<Item = (f64, u64)>) -> Option<f64> {
    let mut repeats: Vec<(f64, u64)> = repeats.collect();
    repeats.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let size: u64 = repeats.iter().map(|repeat| repeat.1).sum();
    let nth = |rank: u64| {
        let mut passed = 0;
        repeats.iter().find_map(|&(value, times)| {
            passed += times;
            (passed > rank).then_some(value)
        })
    };
    Some(nth(size.checked_sub(1)? / 2)?.midpoint(nth(size / 2)?))
}

/// Wilson's score interval for a share.
pub fn share_interval(hits: u64, tries: u64) -> Option<Interval> {
    let (hits, size) = (hits as f64, tries as f64);
    let middle = (hits + Z * Z / 2.0) / (size + Z * Z);
    let reach = Z / (size + Z * Z) * (hits * (size - hits) / size + Z * Z / 4.0).sqrt();
    let (low, high) = ((middle - reach).max(0.0), (middle + reach).min(1.0));
    (tries as usize >= FEWEST_FOR_AN_INTERVAL).then_some(Interval {
        low,
        high,
        confidence: 0.95,
    })
}

/// The 95% interval of an estimate, from its values without each of some independent groups. With
/// few groups this is safer than a bootstrap, whose intervals then run short.
pub fn jackknife(estimate: f64, without_each: &[f64]) -> Option<Interval> {
    let groups = without_each.len() as f64;
    let mean = without_each.iter().sum::<f64>() / groups;
    let squares: f64 = without_each
        .iter()
        .map(|value| (value - mean) * (value - mean))
        .sum();
    // Student's t, by the first terms of its Cornish-Fisher expansion.
    let freedom = groups - 1.0;
    let t = Z + 2.372 / freedom + 2.823 / (freedom * freedom);
    let reach = t * (squares * freedom / groups).sqrt();
    (without_each.len() >= FEWEST_FOR_AN_INTERVAL).then_some(Interval {
        low: estimate - reach,
        high: estimate + reach,
        confidence: 0.95,
    })
}

/// The counts as one group of forecasts after another turns positive. Each group, like `all`, is how
/// many of its forecasts a match followed, and how many not.
pub fn turning_positive(
    groups: impl IntoIterator<Item = [u64; 2]>,
    all: [u64; 2],
) -> impl Iterator<Item = Confusion> {
    let (mut tp, mut fp) = (0, 0);
    groups.into_iter().map(move |[followed, not_followed]| {
        (tp, fp) = (tp + followed, fp + not_followed);
        Confusion {
            tp,
            fp,
            tn: all[1].saturating_sub(fp),
            fn_: all[0].saturating_sub(tp),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jackknife_of_a_mean_is_students_interval() {
        // The numbers 1 to 10 have a standard error of 0.9574, and t is 2.262 at 9 degrees.
        let means = Vec::from_iter((1..=10).map(|left_out| f64::from(55 - left_out) / 9.0));
        let interval = jackknife(5.5, &means).unwrap();
        assert!((interval.high - 5.5 - 2.262 * 0.9574).abs() < 0.005);
        assert!(jackknife(5.5, &means[..4]).is_none());
    }

    #[test]
    fn the_median_lies_between_the_ranks_of_the_binomial_tables() {
        let interval = |size: u32| {
            let interval = Sample::of((1..=size).map(f64::from))?.median_interval()?;
            Some((
                interval.low,
                interval.high,
                (interval.confidence * 1e4).round(),
            ))
        };
        assert_eq!(interval(4), None);
        assert_eq!(interval(5), Some((1.0, 5.0, 9_375.0)));
        assert_eq!(interval(20), Some((6.0, 15.0, 9_586.0)));
        assert_eq!(interval(100), Some((40.0, 61.0, 9_648.0)));
    }

    #[test]
    fn a_share_has_wilsons_interval() {
        let interval = share_interval(81, 263).unwrap();
        assert!((interval.low - 0.2553).abs() < 1e-4 && (interval.high - 0.3662).abs() < 1e-4);
        assert!(share_interval(4, 4).is_none());
    }
}

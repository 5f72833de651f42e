//! How alike an input's values are from block to block.
//!
//! An input that wanders over the training data tells the trees the date. They then learn each
//! period's luck, which is worth nothing later. So trees draw such an input less often.

use super::examples::Row;

/// An input is drawn e times less often for each eighth of drift.
const DISTRUST: f64 = 8.0;

/// From 0 to 1: the Kolmogorov-Smirnov distance between a block's codes and all, in the mean over
/// the rows. No truth has a say.
pub(super) fn drift(codes: &[u8], rows: &[Row], blocks: usize) -> f64 {
    let mut up_to = vec![[0_u32; 256]; blocks];
    for (&code, row) in codes.iter().zip(rows) {
        up_to[usize::from(row.block)][usize::from(code)] += 1;
    }
    for counts in &mut up_to {
        (1..256).for_each(|code| counts[code] += counts[code - 1]);
    }
    let of_all = |code: usize| up_to.iter().map(|counts| counts[code]).sum::<u32>();
    let shares = Vec::from_iter((0..256).map(|code| f64::from(of_all(code)) / rows.len() as f64));
    let rows_astray = |counts: &[u32; 256]| {
        let gap = |code: usize| f64::from(counts[code]) - f64::from(counts[255]) * shares[code];
        (0..256).map(|code| gap(code).abs()).fold(0.0, f64::max)
    };
    up_to.iter().map(rows_astray).sum::<f64>() / rows.len() as f64
}

/// For each input's drift, how readily it is drawn. The first `plain` are values that the user chose,
/// so they count as no worse than most.
pub(super) fn steadiness(mut drifts: Vec<f64>, plain: usize) -> Vec<f64> {
    let mut rising = drifts.clone();
    rising.sort_unstable_by(f64::total_cmp);
    for drift in &mut drifts[..plain] {
        *drift = drift.min(rising[rising.len() / 2]);
    }
    let weight = |drift: f64| libm::exp(-DISTRUST * drift);
    drifts.into_iter().map(weight).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(portent_testing::seeded!(64))]

        #[test]
        fn drift_is_the_mean_over_rows_of_their_block_s_widest_gap(
            cells in prop::collection::vec((prop::sample::select(&[0, 1, 2, 255_u8][..]), 0..4_u8), 1..60),
        ) {
            let share = |block: Option<u8>, up_to: u8| {
                let those = cells.iter().filter(|cell| block.is_none_or(|block| cell.1 == block));
                those.clone().filter(|cell| cell.0 <= up_to).count() as f64 / those.count() as f64
            };
            let widest = |block| (0..3).map(|code| (share(Some(block), code) - share(None, code)).abs()).fold(0.0, f64::max);
            let expected = cells.iter().map(|cell| widest(cell.1)).sum::<f64>() / cells.len() as f64;
            let row = |&(code, block): &(u8, u8)| (code, Row { block, ..Row::default() });
            let (codes, rows): (Vec<_>, Vec<_>) = cells.iter().map(row).unzip();
            prop_assert!((drift(&codes, &rows, 5) - expected).abs() < 1e-12);
        }
    }

    #[test]
    fn a_chosen_value_is_distrusted_no_more_than_most() {
        let weights = steadiness(vec![0.5, 0.0, 0.125, 0.0, 0.5], 2);
        let drifts = weights.iter().map(|weight| (-weight.ln()).round());
        assert_eq!(Vec::from_iter(drifts), [1.0, 0.0, 1.0, 0.0, 4.0]);
    }
}

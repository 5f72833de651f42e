//! LightGBM fits the same simulated table with the same settings, and must not do clearly better.

use std::fs;

use portent_boost::{Loss, Settings};
use serde_json::{Value, json};

use crate::{CATEGORIES, Data};

const TREES: usize = 80;

#[test]
fn the_watched_loss_is_as_low_as_lightgbms() {
    let plain = Settings {
        column_share: 0.8,
        ..Settings::default()
    };
    let cases = [
        (Loss::Logistic, plain),
        (
            Loss::Logistic,
            Settings {
                random_thresholds: true,
                leaves: 24,
                ..plain
            },
        ),
        (
            Loss::Logistic,
            Settings {
                row_share: 0.3,
                ..plain
            },
        ),
        (Loss::Quantile(0.5), plain),
        (Loss::Quantile(0.9), plain),
        (Loss::Squared, plain),
    ];
    let (ours, jobs): (Vec<f64>, Vec<Value>) = cases
        .into_iter()
        .map(|(loss, settings)| {
            let data = Data::simulated(10_000, loss, 1);
            let job = json!({
                "values": data.values, "targets": data.targets, "train": data.train.len(),
                "categories": CATEGORIES.len(), "loss": loss, "settings": settings, "trees": TREES,
            });
            (
                data.booster(settings, TREES).watched_loss() / data.watched.len() as f64,
                job,
            )
        })
        .unzip();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, serde_json::to_vec(&jobs).unwrap()).unwrap();

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/boost/peer.py");
    let output = portent_testing::python()
        .arg(script)
        .arg(file.path())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let theirs: [f64; 6] = serde_json::from_slice(&output.stdout).unwrap();
    let ratios: Vec<f64> = ours
        .iter()
        .zip(theirs)
        .map(|(ours, theirs)| ours / theirs)
        .collect();
    // A loss far below LightGBM's would mean that the two are not measured alike.

    assert!(
        ratios.iter().all(|ratio| (0.85..1.03).contains(ratio)),
        "{ratios:?}"
    );
}
